"""Why a scenario went red: causes named from the evidence, and the evidence itself, gathered before cleanup."""

from __future__ import annotations

import contextlib
import itertools
import json
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from outlast.errors import Inconclusive, Subject
from outlast.hosts import engine
from outlast.runtime import snapshot
from outlast.runtime.command import name_holders
from outlast.runtime.context import Context
from outlast.runtime.snapshot import Snapshot

MOST_CONTAINERS = 8
LOG_BYTES = 256 << 10
EVIDENCE_LIMIT_S = 10.0


class Moment(NamedTuple):
    """The host after a step, or at the start of a phase."""

    phase: str
    step: str | None
    snapshot: Snapshot
    busy: bool  # a background command was running

    @classmethod
    def of(cls, context: Context, phase: str, step: str | None) -> Moment:
        return cls(phase, step, context.now, bool(context.pending))


def gather(context: Context, history: list[Moment], subject: Subject | None) -> None:
    """Trouble with one piece is noted and the rest go on. Nothing here can change the verdict."""
    deadline = time.monotonic() + EVIDENCE_LIMIT_S

    def attempt(what: str, action: Callable[[], None]) -> None:
        try:
            if time.monotonic() < deadline:
                action()
        except Exception as error:
            context.log.emit("note", f"could not gather {what}: {engine.explain(error)}", "warn")

    def say(findings: Iterator[str]) -> None:
        for finding in dict.fromkeys(findings):
            context.log.emit("diagnosis", finding, "warn")

    attempt("the held pipes", lambda: say(_pipes(context)))
    if history:
        attempt("the state diff", lambda: _diff(context, subject))
        attempt("the causes", lambda: say(_causes(context, history)))
    if subject:
        attempt("the first change", lambda: say(_first_change(context, history, subject)))
    attempt("the process tree", lambda: context.log.attach("processes.txt", _process_tree(context)))
    if "containers" in context.now.parts:
        attempt("the engine's events", lambda: context.log.attach("engine-events.txt", _engine_events(context)))
        for container in list(context.now["containers"].values())[:MOST_CONTAINERS]:
            attempt(f"evidence on {container['name']}", lambda: _attach_container(context, container))  # noqa: B023


def _diff(context: Context, subject: Subject | None) -> None:
    found = snapshot.readable_changes(context.baseline(subject.since if subject else None), context.now)
    context.log.emit("diff", context.show(found), "warn")


def _pipes(context: Context) -> Iterator[str]:
    command = context.commands.get(None)
    if command and command.holders and command.exit_s is not None:
        yield f"an output pipe was held by {name_holders(command.holders)} after the command exited"


def _causes(context: Context, history: list[Moment]) -> Iterator[str]:
    now = context.now
    if "containers" in now.troubles:
        yield context.host.agent.lost or now.troubles["containers"]
        return
    known: dict[str, dict[str, Any]] = {}  # each container as it was first seen
    for moment in history:
        known = {**moment.snapshot.parts.get("containers", {}), **known}
    living = now["containers"]
    if known and not living and _unregistered(context):
        yield "everything was cleaned up: no container and no registry entry is left"
    for key, first in known.items():
        if key not in living:
            twins = [one for one in living.values() if one["name"] == first["name"]]
            yield f"container {first['name']} was removed" + (" and another was made under its name" if twins else "")
        elif living[key]["name"] != first["name"]:
            yield f"container {first['name']} was renamed to {living[key]['name']}"
    for container in living.values():
        yield from _container_state(container)
    yield from itertools.islice(_gone(context, history), 5)


def _gone(context: Context, history: list[Moment]) -> Iterator[str]:
    """Processes of this boot that have ended, apart from those of commands that were still running."""
    now = context.now
    lives = " while the container lives" * any(one["state"] == "running" for one in now["containers"].values())
    for earlier in [moment.snapshot for moment in history if moment.snapshot.boot == now.boot and not moment.busy]:
        for key in earlier.parts.get("processes", {}).keys() - now["processes"].keys():
            if not (name := earlier["processes"][key]["name"]).endswith("()"):  # it was already on its way out
                yield f"process {name} is gone{lives}"
        for key, container in now["containers"].items():
            was = earlier.parts.get("containers", {}).get(key)
            if was and container["state"] == "running" and was["started"] == container["started"]:
                for command in earlier.inside.get(key, set()) - now.inside.get(key, set()):
                    yield f"the process `{command}` is gone while the container {container['name']} lives"


def _container_state(container: dict[str, Any]) -> Iterator[str]:
    name, code = container["name"], container["exit-code"]
    if container["out-of-memory"]:
        yield f"container {name} was killed for memory (limit {container['limits']['memory'] >> 20} MiB)"
    if container["state"] == "restarting" or container["restarts"] > 1:
        yield f"container {name} is restarting in a loop ({container['restarts']} restarts)"
    elif container["state"] in ("exited", "dead"):
        yield f"container {name} exited with code {code}"
    elif container["state"] != "running":
        yield f"container {name} is {container['state']}, not running"


def _unregistered(context: Context) -> bool:
    if not context.tool.profile.file.registry:
        return True
    files = [(name, context.now["registries"][context.tool.registry_file(name)]["data"]) for name in context.names]
    return not any(data and context.tool.entry(data, name) is not None for name, data in files)


def _first_change(context: Context, history: list[Moment], subject: Subject) -> Iterator[str]:
    """The first step that changed the subject since the snapshot compared with; failing that, the last before it."""
    start = context.baseline(subject.since)
    seen = []
    for moment in [*history, Moment.of(context, history[-1].phase, None)]:
        with contextlib.suppress(Inconclusive, KeyError):
            seen.append((moment, subject.view(moment.snapshot)))
    changed = [after for (_, old), (after, new) in itertools.pairwise(seen) if old != new]
    later = [moment for moment in changed if moment.snapshot.taken > start.taken]
    for moment in later[:1] or changed[-1:]:
        by = f"by `{moment.step}`" if moment.step else "between steps"
        yield f"{subject.what} was {'first' if later else 'last'} changed {by}, in the phase '{moment.phase}'"


def _process_tree(context: Context) -> str:
    processes = context.host.agent.call("processes", everything=not context.host.shared)
    children: dict[int, list[dict[str, Any]]] = {}
    pids = {process["pid"] for process in processes}
    for process in processes:
        children.setdefault(process["parent"] if process["parent"] in pids else 0, []).append(process)

    def lines(parent: int, depth: int) -> Iterator[str]:
        for process in children.get(parent, []):
            yield f"{process['pid']:>7} {process['state']} {'  ' * depth}{process['command']}"
            yield from lines(process["pid"], depth + 1)

    return "\n".join(lines(0, 0)) or "no process is left"


def _engine_events(context: Context) -> str:
    """The engine keeps its last 256 events, in memory, so a gap here means unknown."""
    lines = []
    until: Any = f"{time.time():.3f}"  # a whole second would drop the newest, or wait for the next
    for event in context.docker.events(since=1, until=until, decode=True):
        attributes = event["Actor"].get("Attributes") or {}
        if not context.host.shared or context.values["name"] in json.dumps(attributes):
            moment = time.strftime("%H:%M:%S", time.gmtime(event["time"]))
            code = f" (exit {attributes['exitCode']})" if "exitCode" in attributes else ""
            lines.append(f"{moment} {event['Type']} {attributes.get('name', '')} {event['Action']}{code}")
    return "\n".join(["The engine's last events since it started, in UTC:", *lines])


def _attach_container(context: Context, container: dict[str, Any]) -> None:
    inspected = context.docker.inspect_container(container["id"])
    name = context.redactor.text(container["name"])
    context.log.attach(f"{name}.inspect.txt", json.dumps(inspected, indent=1))
    logs = b""
    for chunk in context.docker.logs(container["id"], tail=200, stream=True, follow=False):
        logs = (logs + chunk)[-LOG_BYTES:]
    text = logs.decode(errors="replace")
    if len(logs) == LOG_BYTES:
        text = "[...]" + context.redactor.text(text)[context.redactor.reach :]
    context.log.attach(f"{name}.logs.txt", text or "the container has logged nothing")
