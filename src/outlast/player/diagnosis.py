"""Why a scenario went red. The causes are named from what its snapshots show."""

from __future__ import annotations

import contextlib
import functools
import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from outlast.context import diffs
from outlast.context.command import name_holders
from outlast.context.context import Context
from outlast.errors import Inconclusive, Subject
from outlast.files.calls import Definition
from outlast.hosts.docker.engine import explain
from outlast.model import events
from outlast.model.containers import Container
from outlast.model.registry import Missing
from outlast.model.snapshots import Snapshot
from outlast.player import blaming, evidence
from outlast.player.problems import Problem

MAX_CONTAINERS = 8
MAX_ENDED_PROCESSES = 5
TIME_LIMIT_S = 10.0


Doer = Literal["the tool", "a command", "a fault", "nobody"]
# Every other built-in step is a fault. What a suite's own step does is not known.
DOERS: dict[str, Doer] = {
    "tool": "the tool",
    "record": "the tool",
    "race": "the tool",
    "run": "a command",
    "shell": "a command",
    "put-data": "a command",
    "wait": "nobody",
    "lift": "nobody",
    "shim": "nobody",
    "break-api": "nobody",
    "hold-port": "nobody",
    "fill-disk": "nobody",
}


class Checkpoint(NamedTuple):
    """The host after a step, or at the start of a phase."""

    phase: str
    step: str | None
    doer: Doer  # This says who acted in that step.
    snapshot: Snapshot
    busy: bool  # A background command was running.

    @classmethod
    def of(cls, context: Context, phase: str, step: str | None, definition: Definition | None = None) -> Checkpoint:
        doer: Doer = "nobody"
        if definition:
            doer = DOERS.get(definition.name, "a fault") if definition.is_built_in else "a command"
        if doer == "the tool" and context.commands.last and context.commands.last.invocation.is_all_glue:
            doer = "a command"
        return cls(phase, step, doer, context.now, busy=bool(context.commands.in_background))


def gather(context: Context, history: list[Checkpoint], problem: Problem) -> None:
    """Log the causes and attach the evidence. A piece that fails is noted, and nothing here changes the verdict."""
    subject = problem.subject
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

    if problem.verdict == "failed":
        attempt("the trace", lambda: blaming.draw(context, problem))
    attempt("the held pipes", lambda: say(_held_pipes(context)))
    if subject:
        attempt("the first change", lambda: say(_first_change(context, history, subject)))
    if history:
        attempt("the state diff", lambda: _log_diff(context, subject))
        attempt("the causes", lambda: say(_causes(context, history)))
    if "systemd" in context.host.offers:
        attempt("the failed units", lambda: say(_failed_units(context)))
        attempt("the journal", lambda: evidence.attach_journal(context))
    attempt("the process tree", lambda: evidence.attach_process_tree(context))
    if context.now.has("containers"):
        attempt("the engine's events", lambda: evidence.attach_engine_events(context))
        for container in list(context.now.containers.values())[:MAX_CONTAINERS]:
            attempt(f"evidence on {container.name}", functools.partial(evidence.attach_container, context, container))


def _log_diff(context: Context, subject: Subject | None) -> None:
    baseline = context.baseline(subject.since if subject else None)
    changes = diffs.with_folders_folded(diffs.readable_changes(baseline, context.now))
    context.log.write(events.Diff(message=context.show(changes)))


def _failed_units(context: Context) -> Iterator[str]:
    agent = context.host.agent
    for name in agent.failed_units():
        yield f"the unit {name} has failed"
    for name in agent.failed_units(context.host.user):
        yield f"the user's unit {name} has failed"


def _held_pipes(context: Context) -> Iterator[str]:
    command = context.commands.last
    if command and command.pipes_were_held and command.exit_s is not None:
        yield f"an output pipe was held by {name_holders(command.holders)} after the command exited"


def _causes(context: Context, history: list[Checkpoint]) -> Iterator[str]:
    now = context.now
    if not now.has("containers"):
        if not _is_due_to_a_fault(history, now, lambda snapshot: snapshot.has("containers")):
            yield context.host.agent.lost or now.problems["containers"]
        return
    first_seen: dict[str, Container] = {}
    for checkpoint in history:
        for container in checkpoint.snapshot.parts.get("containers", {}).values():
            first_seen.setdefault(container.id, container)
    changed_by_others = [
        container
        for container in first_seen.values()
        if not _is_due_to_a_fault(history, now, functools.partial(_name_of, container.id))
    ]
    if changed_by_others and not now.containers and _nothing_is_registered(context):
        yield "everything was cleaned up: no container and no registry entry is left"
    for container in changed_by_others:
        yield from _removal_or_renaming(container, now)
    for container in now.containers.values():
        if not _is_due_to_a_fault(history, now, functools.partial(_state_of, container.id)):
            yield from _container_trouble(container)
    yield from itertools.islice(_ended_processes(now, history), MAX_ENDED_PROCESSES)


def _is_due_to_a_fault(history: list[Checkpoint], now: Snapshot, view: Callable[[Snapshot], object]) -> bool:
    """Whether the thing in view is as one of the scenario's own faults left it. That is no finding."""
    for before, after in reversed(list(itertools.pairwise(history))):
        if view(after.snapshot) != view(now):
            return False
        if view(before.snapshot) != view(now):
            return after.doer == "a fault"
    return False


def _name_of(container_id: str, snapshot: Snapshot) -> str | None:
    container = snapshot.parts.get("containers", {}).get(container_id)
    return container.name if container else None


def _state_of(container_id: str, snapshot: Snapshot) -> tuple[str, str] | None:
    container = snapshot.parts.get("containers", {}).get(container_id)
    return (container.state, container.started) if container else None


def _has_process(key: str, snapshot: Snapshot) -> bool:
    return key in snapshot.parts.get("processes", {})


def _has_process_inside(container_id: str, line: str, snapshot: Snapshot) -> bool:
    return line in snapshot.inside.get(container_id, set())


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


def _ended_processes(now: Snapshot, history: list[Checkpoint]) -> Iterator[str]:
    """The processes of this boot that have ended, apart from those of commands that were still running."""
    running = [container for container in now.containers.values() if container.state == "running"]
    remark = " while the container lives" if running else ""
    for checkpoint in history:
        earlier = checkpoint.snapshot
        if earlier.boot != now.boot or checkpoint.busy:
            continue
        for key, process in earlier.parts.get("processes", {}).items():
            # A process with no command line was already on its way out.
            is_gone = key not in now.processes and process.line
            if is_gone and not _is_due_to_a_fault(history, now, functools.partial(_has_process, key)):
                yield f"process {process.name} is gone{remark}"
        for container in running:
            before = earlier.parts.get("containers", {}).get(container.id)
            if before and before.started == container.started:
                for line in earlier.inside.get(container.id, set()) - now.inside.get(container.id, set()):
                    if not _is_due_to_a_fault(history, now, functools.partial(_has_process_inside, container.id, line)):
                        yield f"the process `{line}` is gone while the container {container.name} lives"


def _first_change(context: Context, history: list[Checkpoint], subject: Subject) -> Iterator[str]:
    """Say when the subject stopped being as it was in the snapshot that was compared with."""
    views = []
    for checkpoint in [*history, Checkpoint.of(context, history[-1].phase, None)]:
        # A snapshot may lack the part that the subject is in, or may be older than its instance.
        with contextlib.suppress(Inconclusive, KeyError):
            views.append((checkpoint, subject.view(checkpoint.snapshot)))
    changes = [_Change(before, after, old) for (before, old), (after, new) in itertools.pairwise(views) if old != new]
    baseline = context.baseline(subject.since)
    later = [change for change in changes if change.after.snapshot.taken > baseline.taken]
    if later:
        # A change that was undone again is not the cause.
        departures = [change for change in later if change.old_view == later[0].old_view]
        if views[-1][1] != later[0].old_view:
            yield f"{subject.what} was {subject.change} {departures[-1].when()}"
    elif len(changes) > 1 and changes[-1].after.doer != "a fault":
        # If there was only one change, it made the subject, and that did it no harm.
        yield f"{subject.what} was last changed {changes[-1].when()}"


class _Change(NamedTuple):
    before: Checkpoint
    after: Checkpoint
    old_view: object

    def when(self) -> str:
        """The snapshots show when it changed. They show by whom only if nobody else could have done it."""
        checkpoint = self.after
        has_daemons = bool(self.before.snapshot.parts.get("processes"))
        if checkpoint.step is None:
            return f"outside any step, by the time of the phase '{checkpoint.phase}'"
        if self.before.busy or checkpoint.doer == "nobody" or (checkpoint.doer == "a command" and has_daemons):
            how = f"during `{checkpoint.step}`, though perhaps by something else that was running"
        else:
            how = f"by `{checkpoint.step}`"
        return f"{how}, in the phase '{checkpoint.phase}'"
