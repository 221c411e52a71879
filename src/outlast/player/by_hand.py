"""A shell script that does a fault's damage by hand and shows the failure, with no Outlast and no root."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable

from outlast.causes.evidence import Evidence, file_in
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.model.commands import Invocation
from outlast.model.files import is_at_or_below
from outlast.player import failing_commands
from outlast.player.cause_search import Proof
from outlast.player.problems import Problem
from outlast.player.stage import with_plain_names

LONGEST_FILE = 400
MOST_FILES = 10
LIMIT_S = 60
NOBODY = "65534"
HEAD = [
    "#!/bin/sh",
    "# This works in a temporary HOME, and needs no root.",
    "unset XDG_BIN_HOME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME",
    'HOME=$(mktemp -d) && cd "$HOME" || exit',
    "export HOME",
]
OWN_FILES = "FILES=${FILES:-$PWD}  # This folder has the tool's own files."


def script(context: Context, problem: Problem, proof: Proof, run: Callable[[str], int | None]) -> str | None:
    """Return one only if it has ended as the scenario did on a new host, and has exited 0 without the damage."""
    commands, damage = failing_commands.up_to(context, problem), _damage(context, proof)
    if not commands or not commands[-1].code or commands[-1].timed_out or not damage or not _needs_only_a_home(context):
        return None
    *recovery, failing = commands
    of_steps = [each for each in context.commands.all if each in context.commands.of_steps or each.invocation.value]
    steps = [each for each in of_steps if context.commands.all.index(each) < context.commands.all.index(failing)]
    whole = [each for each in steps if each.succeeded]
    # A command that was struck has done a part of its work, so the script tries both none of it and all of it.
    for before in [whole] if whole == steps else [whole, steps]:
        for after in [[failing], [*recovery, failing]] if recovery else [[failing]]:
            text = _text(context, before, ["", "# This is what the fault leaves.", *damage, ""], after)
            is_safe = context.redactor.text(text) == text
            if is_safe and run(text) == failing.code and run(_text(context, before, [], after)) == 0:
                return text
    return None


def run_as_nobody(context: Context, text: str) -> int | None:
    tool = context.tool
    path = f"{posixpath.dirname(tool.executable)}:{tool.search_path}"
    # The tool may lie in a folder that only its user can enter, so this account may read everything.
    reading = ["--inh-caps", "+dac_read_search", "--ambient-caps", "+dac_read_search"]
    account = ["setpriv", "--reuid", NOBODY, "--regid", NOBODY, "--clear-groups", *reading]
    argv = [*account, "env", "-i", f"PATH={path}", f"FILES={tool.profile.folder}", "sh", "-c", text]
    return context.commands.run(Invocation(argv, {"PATH": path}, "/", limit=LIMIT_S)).code


def _needs_only_a_home(context: Context) -> bool:
    """A script would leave a daemon running on its user's machine."""
    profile = context.tool.profile.file
    has_a_daemon = any(each.parts.get("processes") for each in (*context.snapshots.earlier, context.now))
    return not (profile.containers or profile.boot or profile.user or has_a_daemon)


def _damage(context: Context, proof: Proof) -> list[str]:
    """The lines that make each file as the fault has left it, or none if one cannot be made by hand."""
    strike = Evidence(context).strike("kill", "cut", "deep cut", "stop", "full disk")
    if strike is None or proof.cure.action not in ("sync", "keep", "undo") or proof.cause.kind == "overwritten":
        return []
    after = strike.run.after if strike.run and strike.kind in ("kill", "full disk") else strike.after
    lines = []
    for pattern, path in zip(proof.cure.paths, proof.paths, strict=True):
        is_followed = any(file_in(each, path) for each in context.snapshots.earlier) or file_in(after, path)
        file = file_in(after, path) if is_followed else context.host.agent.scan([path]).get(path)
        target = "*".join(_word(context, part) for part in pattern.split("*")).replace("''", "")
        if not is_at_or_below(path, context.host.home) or "[" in pattern:
            return []
        if proof.cure.action == "sync" and file and file.size:
            continue  # If it matters that the cut has padded this one with zeros, the script will not be kept.
        if file is None:
            lines.append(f"rm -rf {target}")
        elif file.kind == "directory":
            lines.append(f"rm -rf {target}; mkdir -p {_word(context, path)}")
        elif file.size == 0 and "*" in pattern:
            lines.append(f"truncate -s 0 {target}")
        elif file.text is not None and not file.is_binary and len(file.text) <= LONGEST_FILE:
            write = f"printf %s {_word(context, file.text)} >"
            is_in_home = posixpath.dirname(path) == context.host.home
            folder = "" if is_in_home else f"mkdir -p {_word(context, posixpath.dirname(path))}; "
            lines.append(f"{folder}{write} {_word(context, path)}")
        else:
            return []
    return lines if len(lines) <= MOST_FILES else []


def _text(context: Context, before: list[Command], damage: list[str], after: list[Command]) -> str:
    usual = context.tool.environment()
    exported = [
        f"export {name}={_word(context, usual[name])}" for name in context.tool.profile.file.env if name in usual
    ]
    lines = [*exported, "", *(_line(context, each) for each in before), *damage]
    lines += [_line(context, each) for each in after]
    own_files = [OWN_FILES] if any("$FILES" in line for line in lines) else []
    return "\n".join([*HEAD[:2], *own_files, *HEAD[2:], *lines, ""]).replace("\n\n\n#", "\n\n#")


def _line(context: Context, command: Command) -> str:
    usual = context.tool.past_traps(context.tool.environment())
    parts = []
    for part in command.parts_started if command.succeeded else command.invocation.parts:
        env = context.tool.past_traps(part.env)
        words = [f"{name}={_word(context, value)}" for name, value in env.items() if usual.get(name) != value]
        argv = [posixpath.basename(each) if each == context.tool.executable else each for each in part.argv]
        line = " ".join([*words, *(_word(context, each) for each in argv)])
        if part.stdin:
            line = f"printf %s {_word(context, part.stdin)} | {line}"
        parts.append(line if part.cwd == context.host.home else f"(cd {_word(context, part.cwd)} && {line})")
    return " && ".join(parts)


def _word(context: Context, text: str) -> str:
    """Quote it, with a variable in the place of each folder that is another on the reader's machine."""
    tool = context.tool
    variables = {context.host.home: "HOME", str(tool.profile.folder): "FILES", context.host.path: "PATH"}
    pieces = re.split(f"({'|'.join(map(re.escape, sorted(variables, key=len, reverse=True)))})", text)
    quoted = [
        f'"${variables[each]}"' if each in variables else shlex.quote(with_plain_names(each)) for each in pieces if each
    ]
    return "".join(quoted) or "''"
