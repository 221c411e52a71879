"""Setting a host up for a scenario, and clearing it afterwards."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import secrets
import string
from collections.abc import Iterator
from pathlib import Path

from outlast.context.context import Context
from outlast.context.event_log import EventLog
from outlast.context.tool import Tool, find_here, missing_program
from outlast.errors import Failed, Inconclusive, KernelWanted
from outlast.files import placeholders
from outlast.files.profile import PREVIOUS_BUILD, Verb
from outlast.hosts.docker.engine import explain
from outlast.hosts.protocol import Backend, Base, Host, HostRequest
from outlast.model import events
from outlast.player.job import Job

DESTROY_LIMIT_S = 60.0
VERSION_LIMIT_S = 15.0
MAX_VERSION_LENGTH = 200
NAME_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"
# This finds a name that `new_name` has made, so that a report can hide it.
ANY_NAME = re.compile(r"\bo\d[a-z0-9]{8}")
PLAIN_NAMES = {"": "demo", "b": "other", "r": "second", "o": "third", "c": "fresh"}  # The key ends the name.
VARIABLE_NEED = "env:"  # A need with this prefix names an environment variable, and not something that a host offers.

# The key is a host's name and an executable's path.
_versions: dict[tuple[str, str], str] = {}


def unmet_here(job: Job, backend: Backend) -> str | None:
    """Why the job would be skipped, as far as can be told without a host."""
    for need in sorted(job.scenario.needs - host_needs(job)):
        variable = need.removeprefix(VARIABLE_NEED)
        if not os.environ.get(variable):
            return f"needs the environment variable {variable}"
    if job.scenario.upgrades and not job.is_fresh and not job.previous_program:
        return f"needs --previous, or a build named `{PREVIOUS_BUILD}` in the profile"
    program = job.program
    comes_from_here = isinstance(program, Path) or not backend.remote
    profile = job.scenario.profile.file
    may_be_installed = bool(profile.setup) and isinstance(program, str)
    if comes_from_here and not may_be_installed and program not in profile.helpers and not find_here(program):
        return missing_program(program)
    if backend.remote and profile.user and profile.autostart and profile.home != "account":
        return "needs `home: account` in its profile, because a runner's systemd looks for units only in the real HOME"
    return None


def host_needs(job: Job) -> frozenset[str]:
    needs = job.scenario.needs | {"kernel"} if job.uses_the_kernel else job.scenario.needs
    return frozenset(need for need in needs if not need.startswith(VARIABLE_NEED))


def open_host(job: Job, backend: Backend, base: Base | None = None) -> Host:
    profile = job.scenario.profile
    files = HostRequest(
        suite=(profile.folder, *(suite.root for suite in job.scenario.suites)),
        programs=tuple(_programs_to_take(job, backend)),
        real_home=profile.file.home == "account",
        user=profile.file.user,
        may_reboot=may_cut_power(job) or "reboot" in job.scenario.needs or job.common_phases is not None,
        may_strike_daemons=job.scenario.check().scope.may_strike_daemons and not profile.file.containers,
        base=base,
        deadline=job.deadline,
    )
    if job.experiment and not (base and base.is_to_be_made):
        files = dataclasses.replace(files, file_system=job.experiment.file_system)
    if base and base.is_to_be_made:
        # It serves every scenario, so what only this one needs plays no part.
        return backend.open(frozenset(profile.needs) & host_needs(job), files)
    return backend.open(host_needs(job), files)


def _programs_to_take(job: Job, backend: Backend) -> Iterator[Path]:
    """The programs of this machine that the scenario may run. A remote host looks bare names up on its own PATH."""
    profile = job.scenario.profile
    helpers = [profile.folder / helper for helper in profile.file.helpers.values()]
    others = [] if backend.remote else [profile.local_path(written) for written in profile.file.files]
    for program in [job.program, *filter(None, [job.previous_program]), *profile.programs_of_builds, *helpers, *others]:
        if isinstance(program, str) and not backend.remote and (found := find_here(program)):
            program = Path(found)
        if isinstance(program, Path) and program.is_absolute() and program.exists():
            yield program


def new_name() -> str:
    """A random name for an instance, which any tool should accept."""
    return "o" + secrets.choice(string.digits) + "".join(secrets.choice(NAME_LETTERS) for _ in range(8))


def with_plain_names(text: str) -> str:
    """Give the instances names that a person might have chosen."""
    return re.sub(rf"{ANY_NAME.pattern}([a-z]\b)?", lambda found: PLAIN_NAMES.get(found[1] or "", "extra"), text)


def prepare(job: Job, host: Host, log: EventLog) -> Context:
    profile = job.scenario.profile
    values = {"name": job.experiment.name if job.experiment else new_name()}
    if _may_use_canary(job):
        values["canary"] = f"canary-{secrets.token_hex(12)}"
        log.redactor.add("the canary", values["canary"])
    tool = Tool(profile, job.program, host, values, job.previous_program)
    # A tool may save its DOCKER_HOST in a HOME that outlives the run's folder, so it gets the real one if that will do.
    if not host.own_home and "api-proxy" not in job.scenario.needs and not job.scenario.test:
        tool.may_use_proxy = False
    values |= {name: tool.render(value) for name, value in job.scenario.variables.items()}
    context = Context(host, tool, values, log, job.scenario.vocabulary)
    context.waiter.give_up_at = job.deadline
    if job.experiment:
        context.curing.cures, context.curing.patience_s = job.experiment.cures, job.experiment.patience_s
    context.secrets.watching_arguments = "argument-watch" in job.scenario.needs
    if may_cut_power(job):
        host.expect_power_cut()
    return context


def may_cut_power(job: Job) -> bool:
    """There is no telling beforehand whether a Python scenario will."""
    return "power-cut" in job.scenario.needs or job.scenario.test is not None


def _may_use_canary(job: Job) -> bool:
    scenario = job.scenario
    if scenario.manifest is None:
        return True  # There is no telling what Python code will use.
    written = [scenario.profile.place.data, scenario.listing.vars, scenario.manifest.place.data]
    return "canary" in placeholders.names_in(written)


def first_boot(context: Context) -> None:
    """A boot command that fails before any fault is a mistake in the set-up, and not the tool's failure."""
    try:
        context.boots.start_services()
    except Failed as error:
        raise Inconclusive(f"{error}\n{error.observed}".strip()) from None


def clear(context: Context, tidy: bool, has_failed: bool = False) -> None:
    """Lift the faults and, if `tidy`, destroy the instances. Trouble is noted, and closing the host does the rest."""
    context.waiter.give_up_at = None
    if not context.host.agent.lost:
        for command in context.commands.in_background:
            if not command.done:
                with _noting_trouble(context, "ending a background command"):
                    command.end()
        for fault in context.faults.in_force():
            with _noting_trouble(context, f"lifting {fault.what}"):
                fault.lift()
        context.secrets.watching_arguments = False
        if tidy and context.tool.has_verb("destroy"):
            for name in reversed(context.instances.used):
                with _noting_trouble(context, f"destroying {name}"):
                    destroy(context, name)
        with _noting_trouble(context, "asking for the version"):
            _record_version(context, may_ask=tidy or has_failed)
    context.commands.flush(last=True)


@contextlib.contextmanager
def _noting_trouble(context: Context, what: str) -> Iterator[None]:
    try:
        yield
    except (Exception, KernelWanted) as error:
        context.log.write(events.Note(message=f"{what}: {explain(error)}"))


def destroy(context: Context, name: str) -> None:
    verb = context.tool.verb("destroy")
    invocation = context.tool.invocation(verb, name)
    if not verb.given("timeout"):
        invocation = dataclasses.replace(invocation, limit=DESTROY_LIMIT_S)
    if context.commands.run(invocation).timed_out:
        raise Inconclusive("`destroy` did not finish")


def _record_version(context: Context, may_ask: bool) -> None:
    """The version is asked for last, so that it cannot touch the state under test, and once for each executable."""
    tool = context.tool
    for is_previous in (True, False) if tool.has_a_previous_release else (False,):
        if is_previous != tool.is_the_previous_release:
            tool.use_release(is_previous)
        key = (context.host.name, tool.executable)
        if may_ask and key not in _versions:
            _versions[key] = _ask_version(context)
        version = _versions.get(key, "unknown")
        context.log.write(events.ToolFound(message=tool.executable, version_text=version, is_previous=is_previous))


def _ask_version(context: Context) -> str:
    tool = context.tool
    verb = tool.verb("version") if tool.has_verb("version") else Verb.model_validate("--version")
    command = context.commands.run(dataclasses.replace(tool.invocation(verb), limit=VERSION_LIMIT_S))
    lines = (command.stdout.redacted() or command.stderr.redacted()).strip().splitlines()
    if command.code != 0 or not lines:
        return "unknown"
    return lines[0][:MAX_VERSION_LENGTH]
