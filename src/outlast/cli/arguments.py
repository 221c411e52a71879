"""Every command and flag."""

from __future__ import annotations

import argparse
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

EXIT_CODES = """exit codes:
  0    something ran, and everything selected passed or is a known failure
  1    something failed
  2    bad usage or an invalid file; nothing was run
  3    could not tell: something was inconclusive or skipped, or nothing ran
  130  interrupted; results so far are kept"""
KERNEL_HELP = "for the host vm: a vmlinuz-RELEASE, or the folder into which a kernel's package was unpacked"
TOOL_HELP = "a tool's name, or the path of its profile"
SUMMARY_HELP = "append Markdown for a job summary"


class _Parser(ArgumentParser):
    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        """The words of a command that lacks its quotes are left over. A secret may be among them, so none is shown."""
        arguments, left_over = self.parse_known_args(args, namespace)
        if left_over and arguments.command == "init":
            options = [word.partition("=")[0] for word in left_over if word.startswith("--")]
            self.error(f"unrecognized arguments: {' '.join(options) or '...'}; put each command in single quotes")
        if left_over:
            self.error(f"unrecognized arguments: {' '.join(left_over)}")
        for name, value in vars(arguments).items():
            if not all(map(_is_utf8, value if isinstance(value, list) else [value])):
                self.error(f"the value of `{name.replace('_', '-')}` has a byte that is not UTF-8")
        return arguments


def _is_utf8(value: object) -> bool:
    """Text and paths end up in YAML and JSON, which cannot hold the surrogates that stand for such bytes."""
    return not any("\ud800" <= character <= "\udfff" for character in str(value))


def parser() -> ArgumentParser:
    top = _Parser(
        prog="outlast",
        description="Drive a real CLI through reboots and crashes, then ask the host what survived.",
        epilog=EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _define_run(command("run", "run scenarios"))
    _define_list(command("list", "list scenarios"))
    _define_validate(command("validate", "check manifests, profiles and catalogues without running anything"))
    _define_prove(command("prove", "show that scenarios fail on broken builds and pass on good ones"))
    _define_sweep(
        command("sweep", "inject faults into a tool's verbs and between them, and write a manifest for each bug")
    )
    _define_accept(command("accept", "list a finding as a known failure, or settle it or a question as by design"))
    _define_bisect(command("bisect", "find the first commit on which a scenario fails"))
    _define_plan(command("plan", "choose scenarios for a CI run, and divide them into shards"))
    _define_gate(command("gate", "pass only if every scenario that a plan requires has passed"))
    _define_compare(command("compare", "say what is newly failing, fixed, still failing, flaky and slower"))
    _define_logs(command("logs", "show a run's event logs and output, or pack them for a bug report"))
    _define_init(command("init", "write a new suite, and draft a tool's profile from its commands"))
    _define_schema(command("schema", "print or write JSON Schemas for editors"))
    _define_doctor(command("doctor", "say which hosts work here, what they offer and what they would skip"))
    command("clean", "remove what killed runs have left on this machine")
    return top


def _define_run(command: ArgumentParser) -> None:
    _add_selection(command)
    _add_build(command)
    _add_execution(command)
    add = command.add_argument
    add("--allow-skips", action="store_true", help="a skipped scenario does not make the run red")
    add("--repeat", type=_count, default=1, metavar="N", help="run each scenario N times")
    add("--shell-on-failure", action="store_true", help="open a shell on the host before cleanup")
    add(
        "--retry-inconclusive",
        type=_count,
        default=0,
        metavar="N",
        help="run an inconclusive scenario again, at most N times; a failed one is never retried",
    )
    add("--plan", type=_optional_path, metavar="FILE", help="run a shard of this plan")
    add("--shard", type=_count, metavar="K", help="which shard, counting from 1")


def _define_list(command: ArgumentParser) -> None:
    _add_selection(command)
    command.add_argument("--json", action="store_true", help="print JSON")


def _define_validate(command: ArgumentParser) -> None:
    add = command.add_argument
    add("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: the whole suite)")
    add("--tool", metavar="NAME|PATH", help="check manifests against this tool's profile")


def _define_prove(command: ArgumentParser) -> None:
    _add_selection(command)
    _add_execution(command)
    add = command.add_argument
    add("--bad", metavar="EXE", help="a broken build (default: each that the catalogue's `catches` names)")
    add("--good", metavar="EXE", help="a good build")
    add("--at", metavar="PHASE/PROBE", help="where --bad must fail (default: as the catalogue says)")


def _define_sweep(command: ArgumentParser) -> None:
    add = command.add_argument
    add("verb", nargs="*", metavar="VERB", help="only this verb of the profile; `resources set` is resources-set")
    add("--tool", required=True, metavar="NAME|PATH", help=TOOL_HELP)
    _add_build(command)
    _add_execution(command)
    command.set_defaults(workers="auto")
    add("--budget", default="15m", metavar="TIME", help="end by then (default: 15m)")
    add(
        "--with",
        dest="with_manifest",
        type=_optional_path,
        metavar="MANIFEST",
        help="make the instance with this manifest's phases, and use its `sweep` key",
    )
    add("--fault", action="append", default=[], metavar="NAME", help="only this fault or contract; may be repeated")
    add("--stop-at-first", action="store_true", help="end at the first confirmed finding that is not known")
    add("--shard", metavar="I/N", help="run only the Ith of N parts of the scenarios")
    add("--resume", action="append", default=[], metavar="RUN", help="go on from this sweep or shard; may be repeated")
    add("--seed", type=int, metavar="N", help="chooses the random sequences of verbs (default: derived from the build)")
    add(
        "--no-shortcuts",
        action="store_true",
        help="try every point, each on a new host",
    )


def _define_accept(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "findings",
        nargs="+",
        metavar="ID",
        help="a finding or a question of the latest run, or a manifest under found/",
    )
    add("--by-design", action="store_true", help="it is no bug: write a waiver into the profile, and add no scenario")
    add("--reason", required=True, metavar="TEXT", help="what the tool gets wrong, or why that is by design")
    add("--tool", metavar="NAME|PATH", help="the tool (default: the one that was swept)")
    _add_reports(command)


def _define_bisect(command: ArgumentParser) -> None:
    add = command.add_argument
    add("scenario", metavar="SCENARIO", help="a scenario's id, or a manifest")
    add("--tool", metavar="NAME|PATH", help=TOOL_HELP)
    add("--good", required=True, metavar="REV", help="a commit on which it passes")
    add("--bad", required=True, metavar="REV", help="a later commit on which it fails")
    add("--repo", type=Path, default=Path(), metavar="DIR", help="the tool's repository (default: here)")
    add("--build-command", metavar="CMD", help="builds the tool, at the top of a fresh checkout")
    add("--exe", metavar="PATH", help="the executable, from the top of the checkout (default: the profile's command)")
    _add_host(command)
    _add_reports(command)


def _define_plan(command: ArgumentParser) -> None:
    _add_selection(command, targets="ID")
    add = command.add_argument
    add("--changed-since", metavar="REF", help="what the changes since the merge base with REF call for")
    add("--shards", type=_count, default=1, metavar="N", help="at most N shards for each kind of runner")
    add("--history", action="append", type=Path, default=[], metavar="RESULTS", help="balance by these durations")
    add("--runs-on", default="ubuntu-latest", metavar="LABELS", help="the labels of an ordinary runner")
    add("--route", action="append", default=[], metavar="NEED=LABELS", help="the runner for a need")
    add("--host", choices=("auto", "vm"), default="auto", help="the disposable host that the shards take")
    add("--no-self-hosted", action="store_true", help="dispatch nothing to a self-hosted runner")
    add("--github-output", type=_optional_path, metavar="FILE", help="append matrix=, shards= and plan= lines")
    add("--out", required=True, metavar="FILE", help="where to write the plan")


def _define_gate(command: ArgumentParser) -> None:
    add = command.add_argument
    add("plan", type=Path, metavar="PLAN")
    add("results", nargs="*", type=Path, metavar="RESULTS", help="results.json files, or folders that hold them")
    add("--shard", type=_count, metavar="K", help="judge only this shard's scenarios, which is no verdict on the plan")
    add("--commit", metavar="SHA", help="the commit being gated (default: HEAD of the plan's repository)")
    add("--summary", type=_optional_path, metavar="FILE", help=SUMMARY_HELP)
    add("--comment", type=_optional_path, metavar="FILE", help="write Markdown for a pull request comment")


def _define_compare(command: ArgumentParser) -> None:
    add = command.add_argument
    add("results", nargs="+", type=Path, metavar="RESULTS", help="the latest results: files or folders")
    add("--previous", action="extend", nargs="+", type=Path, default=[], metavar="RESULTS", help="earlier ones")
    add("--summary", type=_optional_path, metavar="FILE", help=SUMMARY_HELP)
    add("--json", action="store_true", help="print JSON")


def _define_logs(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--run", default="latest", metavar="ID|DIR", help="which run (default: latest)")
    add("--scenario", metavar="PATTERN", help="the id of a scenario or of a finding, or part of one")
    add("--level", choices=("debug", "info", "warn", "error"), help="at least this (default: info)")
    add("--grep", default="", metavar="TEXT", help="only events and output lines with this text")
    add("--json", action="store_true", help="print JSON Lines")
    add("--export", type=_optional_path, metavar="FILE", help="write a .tar.gz, with a bug report for each finding")
    _add_reports(command)


def _define_init(command: ArgumentParser) -> None:
    add = command.add_argument
    add("folder", nargs="?", type=Path, default=".", metavar="DIR", help="where (default: here)")
    add("--tool", metavar="NAME", help="a bundled profile, or a new tool (default: a worked example)")
    add("--ci", choices=("github",), help="also write workflows, at the top of the repository")
    add("--build-command", metavar="CMD", help="what the workflows run there to build the tool")
    add("--hardware", action="store_true", help="also write the workflow for your own runners")
    add = command.add_argument_group(
        "drafting a profile",
        "The tool is watched on a disposable host. In a command, ${{ name }} stands for the instance. "
        "Repeat a flag for several commands.",
    ).add_argument
    for flag, meaning in (
        ("--create", "makes an instance"),
        ("--status", "reports on an instance, and exits 0 if it is healthy"),
        ("--destroy", "removes an instance"),
        ("--start", "brings an instance back after a reboot"),
        ("--works", "exits 0 only if an instance really works"),
        ("--put", "stores ${{ value }} in an instance, as its user stores data"),
        ("--get", "prints the value that --put last stored"),
        ("--boot", "starts the tool's daemon and returns, as an init system would at each boot"),
        ("--setup", "installs the tool, or what it needs"),
    ):
        add(flag, action="append", default=[], metavar="CMD", help=meaning)
    add("--image", action="append", default=[], metavar="NAME|FILE", help="an image of your engine, or an archive")
    add("--secret", action="append", default=[], metavar="VARIABLE", help="pass it to the tool, and never show it")
    add("--user", metavar="NAME", help="run the tool as this ordinary account, on a host with systemd")
    add("--host", default="auto", metavar="H", help="auto (the default), isolated, container or vm")
    add("--kernel", metavar="PATH", help=KERNEL_HELP)
    add("--allow", action="append", default=[], metavar="network", help="give the host a route out")


def _define_schema(command: ArgumentParser) -> None:
    add = command.add_argument
    add("kind", nargs="?", choices=("manifest", "profile", "catalogue", "inventory"), help="which")
    add("--out", type=_optional_path, metavar="DIR", help="write them all into this folder")


def _define_doctor(command: ArgumentParser) -> None:
    _add_host(command)
    add = command.add_argument
    add("--tool", metavar="NAME|PATH", help="consider only this tool's scenarios")
    add("--suite", action="append", default=[], metavar="S", help="consider only this suite")


def _add_selection(command: ArgumentParser, targets: str = "ID|PATH") -> None:
    add = command.add_argument
    add("targets", nargs="*", metavar=targets, help="scenario ids, manifests or catalogues")
    add("--tool", metavar="NAME|PATH", help=TOOL_HELP)
    add("--suite", action="append", default=[], metavar="S", help="only the scenarios of this suite")


def _add_build(command: ArgumentParser) -> None:
    command.add_argument("--exe", metavar="PATH", help="test this executable instead of the profile's command")
    command.add_argument("--build", metavar="NAME", help="test this build of the profile")
    command.add_argument(
        "--previous", action="append", default=[], metavar="PATH|BUILD", help="a release that users upgrade from"
    )


def _add_execution(command: ArgumentParser) -> None:
    _add_host(command)
    command.add_argument(
        "-n", "--workers", type=_workers, default=1, metavar="WORKERS", help="run in parallel: a number, or auto"
    )
    _add_reports(command)


def _add_host(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--host",
        default="auto",
        metavar="H",
        help="auto (the default), isolated, container, vm, local, ssh://..., or a runner or label of the inventory",
    )
    add("--kernel", metavar="PATH", help=KERNEL_HELP)
    add("--inventory", metavar="FILE", help="the runners (default: inventory.yaml in the suite)")
    add(
        "--allow",
        action="append",
        default=[],
        metavar="WHAT",
        help="network, which gives a disposable host a route out; for ssh://, reboot, engine-faults or fill-disk",
    )


def _add_reports(command: ArgumentParser) -> None:
    command.add_argument(
        "--reports", type=_optional_path, metavar="DIR", help="where run folders go (default: reports/ in the suite)"
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def _workers(text: str) -> int | str:
    if text == "auto":
        return text
    return 1 if text == "0" else _count(text)  # To pytest-xdist, 0 means that everything runs in one process.


def _optional_path(text: str) -> Path | None:
    """An empty value means that the flag was not given, so a script can pass a variable that may be unset."""
    return Path(text) if text else None


class _PrintVersion(argparse.Action):
    """Unlike argparse's own action, this looks the version up only when it is asked for, because that is slow."""

    def __call__(self, parser: ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"outlast {version('outlast')}")
        parser.exit()
