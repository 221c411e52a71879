"""Every command and flag."""

from __future__ import annotations

import argparse

EXIT_CODES = """exit codes:
  0    something ran, and everything selected passed or is a known failure
  1    an invariant failed
  2    bad usage or an invalid file; nothing was run
  3    could not tell: something was inconclusive or skipped, or nothing ran
  130  interrupted; results so far are kept"""


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def _workers(text: str) -> str:
    return text if text in ("auto", "0") else str(count(text))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"outlast {version('outlast')}")
        parser.exit()


def _selecting(command: argparse.ArgumentParser, what: str = "ID|PATH") -> None:
    command.add_argument("targets", nargs="*", metavar=what, help="scenario ids, manifests or catalogues")
    command.add_argument("--tool", metavar="NAME|PATH", help="a tool's name, or the path of its profile")
    command.add_argument("--suite", action="append", default=[], metavar="S", help="only the scenarios of this suite")


def _hosting(command: argparse.ArgumentParser) -> None:
    hosts = "auto (the default), isolated, container, local, ssh://..., or a runner or label of the inventory"
    command.add_argument("--host", default="auto", metavar="H", help=hosts)
    command.add_argument("--inventory", metavar="FILE", help="the runners (default: inventory.yaml in the suite)")
    command.add_argument(
        "--allow", action="append", default=[], metavar="FAULT", help="for ssh://: reboot, engine-faults or fill-disk"
    )


def _running(command: argparse.ArgumentParser) -> None:
    _hosting(command)
    command.add_argument("-n", "--workers", type=_workers, metavar="WORKERS", help="run in parallel: a number, or auto")
    _reports(command)


def _reports(command: argparse.ArgumentParser) -> None:
    command.add_argument("--reports", metavar="DIR", help="where run folders go (default: reports/ in the suite)")


def _building(command: argparse.ArgumentParser) -> None:
    command.add_argument("--exe", metavar="PATH", help="test this executable instead of the profile's command")
    command.add_argument("--build", metavar="NAME", help="test this build of the profile")


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="outlast",
        description="Drive a real CLI through reboots and crashes, then ask the host what survived.",
        epilog=EXIT_CODES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    run = add("run", "run scenarios")
    _selecting(run)
    _building(run)
    _running(run)
    run.add_argument("--allow-skips", action="store_true", help="a skipped scenario does not make the run red")
    run.add_argument("--repeat", type=count, default=1, metavar="N", help="run each scenario N times")
    run.add_argument("--shell-on-failure", action="store_true", help="open a shell on the host before cleanup")
    retry = "run an inconclusive scenario again, at most N times; a failed one is never retried"
    run.add_argument("--retry-inconclusive", type=count, default=0, metavar="N", help=retry)
    run.add_argument("--plan", metavar="FILE", help="run a shard of this plan")
    run.add_argument("--shard", type=count, metavar="K", help="which shard, counting from 1")

    listing = add("list", "list scenarios")
    _selecting(listing)
    listing.add_argument("--json", action="store_true", help="print JSON")

    validate = add("validate", "check manifests, profiles and catalogues without running anything")
    validate.add_argument("paths", nargs="*", metavar="PATH", help="files or folders (default: the whole suite)")
    validate.add_argument("--tool", metavar="NAME|PATH", help="check manifests against this tool's profile")

    prove = add("prove", "show that guards fail on broken builds and pass on good ones")
    _selecting(prove)
    _running(prove)
    prove.add_argument(
        "--bad", metavar="EXE", help="a broken build (default: each that the catalogue's `catches` names)"
    )
    prove.add_argument("--good", metavar="EXE", help="a good build")
    prove.add_argument("--at", metavar="PHASE/PROBE", help="where --bad must fail (default: as the catalogue says)")

    sweep = add("sweep", "inject a fault at each point where a verb changes state, and write a manifest for each bug")
    sweep.add_argument(
        "verb", nargs="+", metavar="VERB", help="a verb of the profile; `resources set` is resources-set"
    )
    sweep.add_argument("--tool", required=True, metavar="NAME|PATH", help="a tool's name, or the path of its profile")
    _building(sweep)
    _running(sweep)
    sweep.set_defaults(workers="auto")
    sweep.add_argument("--budget", default="15m", metavar="TIME", help="start no fault after this long (default: 15m)")
    sweep.add_argument(
        "--with", dest="with_", metavar="MANIFEST", help="its phases set up, and its `sweep` key applies"
    )

    plan = add("plan", "choose scenarios for a CI run, and deal them to shards")
    _selecting(plan, "ID")
    plan.add_argument("--changed-since", metavar="REF", help="what the changes since the merge base with REF call for")
    plan.add_argument("--shards", type=count, default=1, metavar="N", help="at most N shards for each kind of runner")
    plan.add_argument("--history", action="append", default=[], metavar="RESULTS", help="balance by these durations")
    plan.add_argument("--runs-on", default="ubuntu-latest", metavar="LABELS", help="the labels of an ordinary runner")
    plan.add_argument("--route", action="append", default=[], metavar="NEED=LABELS", help="the runner for a need")
    plan.add_argument("--no-self-hosted", action="store_true", help="dispatch nothing to a self-hosted runner")
    plan.add_argument("--github-output", metavar="FILE", help="append matrix=, shards= and plan= lines")
    plan.add_argument("--out", required=True, metavar="FILE", help="where to write the plan")

    gate = add("gate", "pass only if every scenario that a plan requires has passed")
    gate.add_argument("plan", metavar="PLAN")
    gate.add_argument("results", nargs="*", metavar="RESULTS", help="results.json files, or folders that hold them")
    gate.add_argument("--commit", metavar="SHA", help="the commit being gated (default: HEAD of the plan's repository)")
    gate.add_argument("--summary", metavar="FILE", help="append Markdown for a job summary")
    gate.add_argument("--comment", metavar="FILE", help="write Markdown for a pull request comment")

    compare = add("compare", "say what is newly failing, fixed, still failing, flaky and slower")
    compare.add_argument("results", nargs="+", metavar="RESULTS", help="the latest results: files or folders")
    compare.add_argument("--previous", action="extend", nargs="+", default=[], metavar="RESULTS", help="earlier ones")
    compare.add_argument("--summary", metavar="FILE", help="append Markdown for a job summary")
    compare.add_argument("--json", action="store_true", help="print JSON")

    logs = add("logs", "show a run's event logs and output, or pack them for a bug report")
    logs.add_argument("--run", default="latest", metavar="ID|DIR", help="which run (default: latest)")
    logs.add_argument("--scenario", metavar="PATTERN", help="an id, or part of one")
    logs.add_argument("--level", choices=("debug", "info", "warn", "error"), help="at least this (default: info)")
    logs.add_argument("--grep", default="", metavar="TEXT", help="only events and output lines with this text")
    logs.add_argument("--json", action="store_true", help="print JSON Lines")
    logs.add_argument("--export", metavar="FILE", help="write a .tar.gz instead")
    _reports(logs)

    init = add("init", "write a new suite")
    init.add_argument("folder", nargs="?", default=".", metavar="DIR", help="where (default: here)")
    init.add_argument("--tool", metavar="NAME", help="a bundled profile, or a new tool (default: a worked example)")

    schema = add("schema", "print or write JSON Schemas for editors")
    schema.add_argument("kind", nargs="?", choices=("manifest", "profile", "catalogue", "inventory"), help="which")
    schema.add_argument("--out", metavar="DIR", help="write them all into this folder")

    doctor = add("doctor", "say which hosts work here, what they offer and what they would skip")
    _hosting(doctor)
    doctor.add_argument("--tool", metavar="NAME|PATH", help="consider only this tool's scenarios")
    doctor.add_argument("--suite", action="append", default=[], metavar="S", help="consider only this suite")

    add("clean", "remove what killed runs have left on this machine")
    return top
