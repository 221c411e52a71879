"""Setting a host up for a scenario, and clearing it afterwards."""

from __future__ import annotations

import dataclasses
import os
import secrets
import shutil
from collections.abc import Callable
from pathlib import Path

from outlast.errors import Failed, Inconclusive, Skipped
from outlast.files import placeholders
from outlast.files.profile import Verb
from outlast.hosts import engine, images
from outlast.hosts.protocol import Backend, Host, HostFiles
from outlast.runner.job import Job
from outlast.runtime.context import Context
from outlast.runtime.event_log import EventLog
from outlast.runtime.tool import Tool, missing_program

DESTROY_LIMIT_S = 60.0
VERSION_LIMIT_S = 15.0
NAME_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"

_versions: dict[tuple[str, str], str] = {}


def unmet_here(job: Job, backend: Backend) -> str | None:
    """Why the job would be skipped, as far as can be told without a host."""
    for need in sorted(job.scenario.needs):
        if need.startswith("env:") and not os.environ.get(need[4:]):
            return f"needs the environment variable {need[4:]}"
    program, helpers = job.program, job.scenario.profile.file.helpers
    if (isinstance(program, Path) or not backend.remote) and program not in helpers and not shutil.which(program):
        return missing_program(program)
    return None


def open_host(job: Job, backend: Backend) -> Host:
    if reason := unmet_here(job, backend):
        raise Skipped(reason)
    profile = job.scenario.profile
    written = [job.program, *map(profile.program, profile.file.builds.values())]
    written += [profile.folder / helper for helper in profile.file.helpers.values()]
    programs = [one if isinstance(one, Path) else None if backend.remote else shutil.which(one) for one in written]
    luggage = HostFiles(
        suite=(profile.folder, *(suite.root for suite in job.scenario.suites)),
        programs=tuple(Path(one) for one in programs if one and os.path.isabs(one) and os.path.exists(one)),
        real_home=profile.file.home == "account",
    )
    return backend.open(host_needs(job), luggage)


def host_needs(job: Job) -> frozenset[str]:
    return frozenset(need for need in job.scenario.needs if not need.startswith("env:"))


def prepare(job: Job, host: Host, log: EventLog) -> Context:
    profile = job.scenario.profile
    values = {"name": "o" + "".join(secrets.choice(NAME_LETTERS) for _ in range(9))}
    if any(name == "canary" for _, name in placeholders.uses(_all_text(job))) or job.scenario.test:
        values["canary"] = f"canary-{secrets.token_hex(12)}"
        log.redactor.add("the canary", values["canary"])
    for name, helper in profile.file.helpers.items():
        host.agent.call("link", path=f"{host.work}/bin/{name}", target=host.place(profile.folder / helper))
    tool = Tool(profile, job.program, host, values)
    values |= {name: tool.render(value) for name, value in job.scenario.variables.items()}
    for image in profile.images:
        images.load(host.docker, image)
    context = Context(host, tool, values, log, job.scenario.vocabulary)
    context.watch_arguments = "argument-watch" in job.scenario.needs
    return context


def _all_text(job: Job) -> list[object]:
    manifest = job.scenario.manifest
    return [job.scenario.profile.place.data, job.scenario.listing.vars, manifest and manifest.place.data]


def first_boot(context: Context) -> None:
    try:
        context.boot()
    except Failed as error:
        raise Inconclusive(f"{error}\n{error.observed}".strip()) from None


def clear(context: Context, tidy: bool) -> None:
    """Lift the faults and, if `tidy`, destroy the instances. Trouble is noted; closing the host does the rest."""

    def attempt(what: str, action: Callable[[], object]) -> None:
        try:
            action()
        except Exception as error:
            context.log.emit("note", f"{what}: {engine.explain(error)}", "warn")

    if not context.host.agent.lost:
        for command in [command for command in context.pending if not command.done]:
            attempt("ending a background command", lambda: command.agent.call("end", topic=command.topic))  # noqa: B023
        for fault in context.faults.in_force():
            attempt(f"lifting {fault.what}", lambda: context.faults.lift(fault))  # noqa: B023
        context.watch_arguments = False
        for name in reversed(context.used) if tidy and "destroy" in context.tool.profile.file.verbs else ():
            attempt(f"destroying {name}", lambda: _destroy(context, name))  # noqa: B023
        attempt("asking for the version", lambda: _record_version(context, ask=tidy))
    for command in context.started:
        command.flush(last=True)


def _destroy(context: Context, name: str) -> None:
    verb = context.tool.verb("destroy")
    invocation = context.tool.invocation(verb, name)
    if not verb.given("timeout"):
        invocation = dataclasses.replace(invocation, limit=DESTROY_LIMIT_S)
    if context.finish(context.start(invocation)).timed_out:
        raise Inconclusive("`destroy` did not finish")


def _record_version(context: Context, ask: bool) -> None:
    """Asked last, so that it cannot touch the state under test, and once for each executable."""
    tool = context.tool
    key = (context.host.name, tool.executable)
    if ask and key not in _versions:
        verb = tool.profile.file.verbs.get("version") or Verb.model_validate("--version")
        command = context.finish(context.start(dataclasses.replace(tool.invocation(verb), limit=VERSION_LIMIT_S)))
        lines = (command.stdout.redacted() or command.stderr.redacted()).strip().splitlines()
        _versions[key] = lines[0][:200] if lines and command.code == 0 else "unknown"
    context.log.emit("tool", tool.executable, "debug", version_text=_versions.get(key, "unknown"))
