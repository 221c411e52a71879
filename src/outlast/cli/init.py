"""`outlast init`."""

from __future__ import annotations

import argparse
import os
import shlex
from pathlib import Path

from outlast.cli.listener import TerminalListener
from outlast.init.draft import Commands
from outlast.init.scaffold import InitSettings, NewSuite, init
from outlast.reports.text import safe
from outlast.run.settings import Execution


def main(arguments: argparse.Namespace) -> int:
    commands = Commands(
        create=tuple(arguments.create),
        status=tuple(arguments.status),
        destroy=tuple(arguments.destroy),
        start=tuple(arguments.start),
        works=tuple(arguments.works),
        put=tuple(arguments.put),
        get=tuple(arguments.get),
        setup=tuple(arguments.setup),
        boot=tuple(arguments.boot),
        images=tuple(arguments.image),
        secrets=tuple(dict.fromkeys(arguments.secret)),
        user=arguments.user,
    )
    settings = InitSettings(
        folder=arguments.folder,
        tool=arguments.tool,
        commands=commands if commands != Commands() else None,
        execution=Execution(host=arguments.host, kernel=arguments.kernel, allow=arguments.allow),
        ci=arguments.ci,
        build_command=arguments.build_command,
        hardware=arguments.hardware,
    )
    new_suite = init(settings, TerminalListener())
    if new_suite.draft:
        print(f"\n{safe(new_suite.draft)}")
    if new_suite.was_there:
        print(f"the suite in {new_suite.folder} is left as it is")
    else:
        print(f"wrote a suite for {new_suite.tool} in {new_suite.folder}")
    if new_suite.ci_files:
        print("wrote these, which are to be committed with it:")
        print("\n".join(f"  {os.path.relpath(path)}" for path in new_suite.ci_files))
    if new_suite.draft:
        _advise_on_draft(new_suite, settings.execution)
    else:
        _advise(new_suite)
    return 0


def _advise(new_suite: NewSuite) -> None:
    advice = "outlast run"
    if new_suite.profile_to_edit:
        advice = f"edit {new_suite.profile_to_edit}, then {advice}"
    if new_suite.folder != Path():
        advice = f"cd {shlex.quote(str(new_suite.folder))}, {advice}"
    print(f"next: {advice}")


def _advise_on_draft(new_suite: NewSuite, execution: Execution) -> None:
    """Both commands work from the current folder."""
    tool = (
        new_suite.tool if new_suite.folder == Path() else new_suite.folder / "fixtures" / new_suite.tool / "tool.yaml"
    )
    flags = ["--tool", str(tool)]
    if execution.host != "auto":
        flags += ["--host", execution.host]
    if execution.kernel:
        flags += ["--kernel", execution.kernel]
    for permission in execution.allow:
        flags += ["--allow", permission]
    export = f"export {', '.join(new_suite.secrets)}, and " if new_suite.secrets else ""
    print(f"next, {export}run the contracts and the sweep:")
    print(f"  outlast run --suite contracts {shlex.join(flags)}")
    print(f"  outlast sweep {shlex.join(flags)}")
