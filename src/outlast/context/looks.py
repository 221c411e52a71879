"""Taking a look at a host: its snapshot and its volumes, as facts that have owners."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from outlast import credentials
from outlast.context import census, docker_facts, file_facts, naming
from outlast.context.contents import token_of
from outlast.context.context import Context
from outlast.context.registry.fields import without
from outlast.errors import Inconclusive
from outlast.judge import entries, noise
from outlast.model.facts import Fact, Look, Stage, Thing
from outlast.model.registry import Damaged, Entry, RegistryState
from outlast.model.snapshots import DOCKER_PARTS, Snapshot

LONGEST_VALUE = 200
SHORTEST_ID_IN_A_PATH = 8
MOST_PATHS_REMEMBERED = 100_000

Facts = Iterator[tuple[Thing, Fact]]


def take(context: Context, stage: Stage = "set-up", after: str | None = None) -> Look:
    """The look is of `context.now`. One after `destroy` also has images, and files outside `state`."""
    snapshot = context.now
    if "look" not in snapshot.extras:
        snapshot.extras["look"] = _take(context, snapshot)
    look: Look = snapshot.extras["look"]
    if stage == "destroy":
        further = {**dict(file_facts.written_anywhere(context)), **dict(docker_facts.images(context))}
        look = dataclasses.replace(look, facts=further | look.facts)
    return dataclasses.replace(look, stage=stage, after=after)


def _take(context: Context, snapshot: Snapshot) -> Look:
    profile = context.tool.profile.file
    context.contents.set_names([context.general(name) for name in context.names])
    note_ids(context, snapshot)
    facts: dict[Thing, Fact] = {}
    damage = {}
    unread = {
        str(part): context.redactor.text(problem)
        for part, problem in snapshot.problems.items()
        if profile.containers or part not in DOCKER_PARTS
    }
    for name in context.names if profile.registry and snapshot.has("registries") else []:
        match _registry_state(context, snapshot, name):
            case Entry(value):
                facts.update(_entry(context, name, value))
            case Damaged(reason):
                path = naming.shown(context, context.tool.registry_file(name))
                damage[naming.shown(context, name)] = path, context.redactor.text(reason)
            case Inconclusive() as error:
                unread["registry"] = context.redactor.text(context.general(str(error)))
    facts.update(file_facts.under_state(context, snapshot))
    if snapshot.has("containers") and snapshot.has("volumes"):
        facts.update(docker_facts.objects(context, snapshot))
    if "systemd" in context.host.offers and not context.host.shared:
        facts.update((Thing("unit", naming.shown(context, path)), Fact()) for path in census.names_of(context, "units"))
    facts.update(_processes(context, snapshot))
    pids = frozenset(token_of(str(pid)) for pid in context.commands.pids)
    return Look(facts, damage, unread, _passing_ids(snapshot, facts), pids)


def _registry_state(context: Context, snapshot: Snapshot, name: str) -> RegistryState | Inconclusive:
    """A first `create` that is killed may leave a registry that has never been readable, and the next may finish it."""
    try:
        return context.tool.registry_state(snapshot, name)
    except Inconclusive as error:
        return error


def note_ids(context: Context, snapshot: Snapshot) -> None:
    """A file that is named after one of an instance's ids is its file, also once the instance has gone."""
    for name in context.names:
        context.history.ids.setdefault(name, set()).update(_ids_of(context, name, snapshot))


def _ids_of(context: Context, name: str, snapshot: Snapshot) -> set[str]:
    """The ids that are in the instance's registry entry, and those of its containers."""
    profile = context.tool.profile.file
    ids: set[str] = set()
    if profile.containers and snapshot.has("containers"):
        ids |= {container.id[:12] for container in context.find_containers(name, at=snapshot)}
    if profile.registry and context.tool.registry_file(name) in snapshot.parts.get("registries", {}):
        state = _registry_state(context, snapshot, name)
        if isinstance(state, Entry):
            ids |= noise.possible_ids(str(state))
    return {found for found in ids if name not in found}


def _entry(context: Context, name: str, value: Any) -> Facts:
    owner = naming.shown(context, name)
    yield Thing("entry", owner), Fact(owner=owner)
    passwords = [password for _, password in credentials.found_in(value)]
    for field, inner in entries.fields_of(without(value, context.tool.registry.ignore)):
        text = json.dumps(inner, ensure_ascii=False, sort_keys=True)
        is_secret = any(password in str(inner) for password in passwords)
        shown = None if is_secret else context.redactor.brief(context.general(text), LONGEST_VALUE)
        yield Thing("field", naming.shown(context, field), owner), Fact(context.contents.hide(text), owner, shown=shown)


def _processes(context: Context, snapshot: Snapshot) -> Facts:
    seen: Counter[str] = Counter()
    for process in snapshot.parts.get("processes", {}).values():
        if not process.line:
            continue
        line, owner = naming.shown(context, process.line), naming.owner_of(context, process.line)
        seen[line] += 1
        yield Thing("process", line, str(seen[line])), Fact(context.contents.hide(process.line), owner)
        for variable, value in _given_variables(context, process.pid).items():
            yield Thing("inherited", variable, line), Fact(context.contents.hide(value), owner)
    for listener in snapshot.parts.get("listeners", {}).values():
        program = naming.shown(context, " ".join(listener.owner.split()))
        fact = Fact(context.contents.hide(listener.address), shown=program)
        yield Thing("listener", naming.shown(context, listener.address)), fact


def _given_variables(context: Context, pid: int) -> dict[str, str]:
    """Those of a process's variables that a step has given the tool."""
    environment = b""
    with contextlib.suppress(Inconclusive):  # The process may have ended, or may be another account's.
        environment = (context.history.variables and context.host.agent.read(f"/proc/{pid}/environ")) or b""
    pairs = (each.partition("=") for each in environment.decode(errors="replace").split("\0"))
    return {name: value for name, _, value in pairs if name in context.history.variables}


def _passing_ids(snapshot: Snapshot, facts: dict[Thing, Fact]) -> frozenset[str]:
    containers = snapshot.parts.get("containers", {}).values()
    pids = {process.pid for process in snapshot.parts.get("processes", {}).values()}
    pids |= {container.pid for container in containers if container.pid}
    ids = {form for container in containers for form in (container.id, container.id[:12])}
    ids |= {snapshot.boot, snapshot.boot.replace("-", "")}
    # A link, or a line in a file, may name a folder that has an id for its name.
    in_paths = [_ids_in_a_path(thing.name) for thing in facts if thing.kind in ("file", "folder")]
    return frozenset(map(token_of, {*map(str, pids), *ids})).union(*in_paths)


@functools.lru_cache(maxsize=MOST_PATHS_REMEMBERED)
def _ids_in_a_path(path: str) -> tuple[str, ...]:
    parts = noise.parts_of(path)
    return tuple(token_of(part) for part in parts if len(part) >= SHORTEST_ID_IN_A_PATH and noise.may_be_random(part))
