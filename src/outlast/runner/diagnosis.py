"""Why a scenario went red. The causes are named from what its snapshots show."""

from __future__ import annotations

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from outlast.errors import Inconclusive, Subject
from outlast.hosts.engine import explain
from outlast.model import events
from outlast.model.containers import Container
from outlast.model.registry import Missing
from outlast.model.snapshots import Snapshot
from outlast.runner import evidence
from outlast.runtime import diffs
from outlast.runtime.command import name_holders
from outlast.runtime.context import Context

MAX_CONTAINERS = 8
MAX_ENDED_PROCESSES = 5
TIME_LIMIT_S = 10.0


class Moment(NamedTuple):
    """The host after a step, or at the start of a phase."""

    phase: str
    step: str | None
    snapshot: Snapshot
    busy: bool  # A background command was running.

    @classmethod
    def of(cls, context: Context, phase: str, step: str | None) -> Moment:
        return cls(phase, step, context.now, busy=bool(context.commands.in_background))


def gather(context: Context, history: list[Moment], subject: Subject | None) -> None:
    """Log the causes and attach the evidence. A piece that fails is noted, and nothing here changes the verdict."""
    deadline = time.monotonic() + TIME_LIMIT_S

    def attempt(what: str, action: Callable[[], None]) -> None:
        if time.monotonic() >= deadline:
            return
        try:
            action()
        except Exception as error:
            context.log.write(events.Note(message=f"could not gather {what}: {explain(error)}"))

    def say(findings: Iterable[str]) -> None:
        for finding in dict.fromkeys(findings):
            context.log.write(events.Diagnosis(message=finding))

    attempt("the held pipes", lambda: say(_held_pipes(context)))
    if history:
        attempt("the state diff", lambda: _log_diff(context, subject))
        attempt("the causes", lambda: say(_causes(context, history)))
    if subject:
        attempt("the first change", lambda: say(_first_change(context, history, subject)))
    attempt("the process tree", lambda: evidence.attach_process_tree(context))
    if context.now.has("containers"):
        attempt("the engine's events", lambda: evidence.attach_engine_events(context))
        for container in list(context.now.containers.values())[:MAX_CONTAINERS]:
            attempt(f"evidence on {container.name}", functools.partial(evidence.attach_container, context, container))


def _log_diff(context: Context, subject: Subject | None) -> None:
    baseline = context.baseline(subject.since if subject else None)
    context.log.write(events.Diff(message=context.show(diffs.readable_changes(baseline, context.now))))


def _held_pipes(context: Context) -> Iterator[str]:
    command = context.commands.last
    if command and command.holders and command.exit_s is not None:
        yield f"an output pipe was held by {name_holders(command.holders)} after the command exited"


def _causes(context: Context, history: list[Moment]) -> Iterator[str]:
    now = context.now
    if not now.has("containers"):
        yield context.host.agent.lost or now.problems["containers"]
        return
    first_seen: dict[str, Container] = {}
    for moment in history:
        for container in moment.snapshot.parts.get("containers", {}).values():
            first_seen.setdefault(container.id, container)
    if first_seen and not now.containers and _nothing_is_registered(context):
        yield "everything was cleaned up: no container and no registry entry is left"
    for container in first_seen.values():
        yield from _removal_or_renaming(container, now)
    for container in now.containers.values():
        yield from _container_trouble(container)
    yield from itertools.islice(_ended_processes(now, history), MAX_ENDED_PROCESSES)


def _nothing_is_registered(context: Context) -> bool:
    if not context.tool.profile.file.registry:
        return True
    return all(isinstance(context.tool.registry_state(context.now, name), Missing) for name in context.names)


def _removal_or_renaming(earlier: Container, now: Snapshot) -> Iterator[str]:
    current = now.containers.get(earlier.id)
    if current is None:
        finding = f"container {earlier.name} was removed"
        if any(container.name == earlier.name for container in now.containers.values()):
            finding += " and another was made under its name"
        yield finding
    elif current.name != earlier.name:
        yield f"container {earlier.name} was renamed to {current.name}"


def _container_trouble(container: Container) -> Iterator[str]:
    name = container.name
    if container.out_of_memory:
        yield f"container {name} was killed for memory (limit {container.limits.memory >> 20} MiB)"
    if container.state == "restarting" or container.restarts > 1:
        yield f"container {name} is restarting in a loop ({container.restarts} restarts)"
    elif container.state in ("exited", "dead"):
        yield f"container {name} exited with code {container.exit_code}"
    elif container.state != "running":
        yield f"container {name} is {container.state}, not running"


def _ended_processes(now: Snapshot, history: list[Moment]) -> Iterator[str]:
    """The processes of this boot that have ended, apart from those of commands that were still running."""
    running = [container for container in now.containers.values() if container.state == "running"]
    remark = " while the container lives" if running else ""
    for moment in history:
        earlier = moment.snapshot
        if earlier.boot != now.boot or moment.busy:
            continue
        for key, process in earlier.parts.get("processes", {}).items():
            # A process with no command line was already on its way out.
            if key not in now.processes and process.line:
                yield f"process {process.name} is gone{remark}"
        for container in running:
            before = earlier.parts.get("containers", {}).get(container.id)
            if before and before.started == container.started:
                for line in earlier.inside.get(container.id, set()) - now.inside.get(container.id, set()):
                    yield f"the process `{line}` is gone while the container {container.name} lives"


def _first_change(context: Context, history: list[Moment], subject: Subject) -> Iterator[str]:
    """The first step that changed the subject since the snapshot compared with, or else the last step before it."""
    views = []
    for moment in [*history, Moment.of(context, history[-1].phase, None)]:
        # A snapshot may lack the part that the subject is in, or may be older than its instance.
        with contextlib.suppress(Inconclusive, KeyError):
            views.append((moment, subject.view(moment.snapshot)))
    changed = [moment for (_, old), (moment, new) in itertools.pairwise(views) if old != new]
    baseline = context.baseline(subject.since)
    since_baseline = [moment for moment in changed if moment.snapshot.taken > baseline.taken]
    if since_baseline:
        yield f"{subject.what} was first changed {_when(since_baseline[0])}"
    elif changed:
        yield f"{subject.what} was last changed {_when(changed[-1])}"


def _when(moment: Moment) -> str:
    by = f"by `{moment.step}`" if moment.step else "between steps"
    return f"{by}, in the phase '{moment.phase}'"
