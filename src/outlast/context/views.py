"""Taking a view of a host: its snapshot and its volumes, as facts that have owners."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from outlast import credentials
from outlast.context import census, loss, noise, volumes
from outlast.context.context import Context
from outlast.context.registry.fields import without
from outlast.model.containers import Container, Network, Volume
from outlast.model.facts import NAME, Fact, Thing, View
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.registry import Damaged, Entry
from outlast.model.snapshots import Snapshot

WHOLE_ENTRY = "@"  # This names the one field of an entry that is no table.

Facts = Iterator[tuple[Thing, Fact]]


def take(context: Context) -> View:
    """The view is of `context.now`. A part that cannot be read, such as a stopped engine's, is left out."""
    snapshot = context.now
    profile = context.tool.profile.file
    facts: dict[Thing, Fact] = {}
    damage = {}
    for name in context.names if profile.registry else []:
        match context.tool.registry_state(snapshot, name):
            case Entry(value):
                facts.update(_entry(context, name, value))
            case Damaged(reason):
                damage[name] = reason
    facts.update(_state_files(context, snapshot))
    if snapshot.has("containers") and snapshot.has("volumes"):
        facts.update(_docker_objects(context, snapshot))
    if "systemd" in context.host.offers and not context.host.shared:
        facts.update((Thing("unit", general(context, path)), Fact()) for path in census.names_of(context, "units"))
    for listener in snapshot.parts.get("listeners", {}).values():
        facts[Thing("listener", general(context, listener.address))] = Fact()
    return View(facts, damage, _passing_ids(context, snapshot), snapshot)


def general(context: Context, text: str) -> str:
    """Take out what depends on this run: the instance's name, HOME, and whether a command went past our traps."""
    tool, host = context.tool, context.host
    text = text.replace(f"{tool.shim_folder}:", "")
    text = text.replace(f"unix://{tool.socket}", host.engine_env.get("DOCKER_HOST", ""))
    return text.replace(f"{host.home}/", "~/").replace(context.names[0], NAME)


def identity(context: Context, text: str) -> str:
    """A name that is the same in every run: with NAME for any instance, and `*` for an id or a pid."""
    named = re.sub(rf"{NAME}[a-z]\b", NAME, general(context, text))
    return noise.mask_pids(noise.mask_ids(named, "*"), "*")


def ids_of(context: Context, name: str, snapshot: Snapshot) -> set[str]:
    """The ids that are in the instance's registry entry, and those of its containers."""
    profile = context.tool.profile.file
    ids: set[str] = set()
    if profile.containers and snapshot.has("containers"):
        ids |= {container.id[:12] for container in context.find_containers(name, at=snapshot)}
    if profile.registry and context.tool.registry_file(name) in snapshot.parts.get("registries", {}):
        state = context.tool.registry_state(snapshot, name)
        if isinstance(state, Entry):
            ids |= noise.possible_ids(str(state))
    return {found for found in ids if name not in found}


def _entry(context: Context, name: str, value: Any) -> Facts:
    shown = general(context, name)
    yield Thing("entry", shown), Fact(owner=name)
    passwords = [password for _, password in credentials.found_in(value)]
    for field, inner in _fields(without(value, context.tool.registry.ignore), ""):
        text = noise.without_times(general(context, json.dumps(inner, ensure_ascii=False, sort_keys=True)))
        is_secret = any(password in str(inner) for password in passwords)
        yield Thing("field", general(context, field) or WHOLE_ENTRY, shown), Fact(text, name, is_secret=is_secret)


def _fields(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """A field that is empty counts as missing, so a tool may fill it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            yield from _fields(item, f"{path}[{index}]")
    elif value is not None:
        yield path, value


def _state_files(context: Context, snapshot: Snapshot) -> Facts:
    """The registry is left out, because its entries stand for it."""
    registries = context.tool.registry_files(context.names)
    ids = {name: ids_of(context, name, snapshot) for name in context.names}
    for path, file in snapshot.parts.get("files", {}).items():
        if _matters(context.short(path), file) and not any(is_at_or_below(path, top) for top in registries):
            owners = [name for name in context.names if context.instances.is_named_in(name, path)]
            owners = owners or [name for name in context.names if any(found in path for found in ids[name])]
            yield Thing("file", general(context, path)), _content(context, path, file, _only(owners))


def _matters(path: str, file: FileInfo) -> bool:
    has_content = file.sha256 is not None or file.kind == "link"
    return has_content and not loss.is_housekeeping(path, file.size or 0)


def _only(owners: list[str]) -> str | None:
    return owners[0] if len(owners) == 1 else None


def _content(context: Context, path: str, file: FileInfo, owner: str | None) -> Fact:
    if file.sha256 is None:
        return Fact(general(context, file.target or ""), owner)
    if file.content is not None:
        return Fact(noise.without_times(general(context, file.content)), owner, "rows")
    if loss.is_blank(file):
        return Fact("", owner)
    if file.text is None or file.is_binary:
        return Fact(file.sha256, owner, "digest")
    text = noise.without_times(general(context, file.text)) or "\n"  # A file that has only a time is not empty.
    return Fact(text, owner, is_secret=credentials.is_secret_name(posixpath.basename(path)))


def _docker_objects(context: Context, snapshot: Snapshot) -> Facts:
    names = context.names if context.tool.profile.file.containers else []

    def owner_of(thing: Container | Volume | Network) -> str | None:
        return _only([name for name in names if context.instances.owns(name, thing)])

    for container in snapshot.containers.values():
        name, owner, limits = general(context, container.name), owner_of(container), container.limits
        yield Thing("container", name), Fact(owner=owner)
        yield (
            Thing("state", name),
            Fact("running" if container.state in ("running", "restarting") else "stopped", owner),
        )
        # Docker writes "no limit" as 0 or as -1. Each limit is one word, so that none is taken for another.
        words = [f"cpus{max(limits.cpus, 0) * 1000:.0f}m", f"memory{max(limits.memory, 0) >> 10}k"]
        yield Thing("limits", name), Fact(" ".join([*words, f"pids{max(limits.pids, 0)}"]), owner)
    for network in snapshot.parts.get("networks", {}).values():
        yield Thing("network", general(context, network.name)), Fact(owner=owner_of(network))
    used = {name: volumes.names_of(context, name, snapshot) for name in names}
    for volume in snapshot.volumes.values():
        users = [name for name in names if volume.name in used[name]]
        name = general(context, volume.name)
        yield Thing("volume", name), Fact(owner=_only(users))
        for path, file in volumes.files_in(context, volume).items() if users else ():
            if _matters(posixpath.join("~", path), file):
                yield Thing("volume file", general(context, path), name), _content(context, path, file, _only(users))


def _passing_ids(context: Context, snapshot: Snapshot) -> frozenset[str]:
    containers = snapshot.parts.get("containers", {}).values()
    pids = {process.pid for process in snapshot.parts.get("processes", {}).values()}
    pids |= {container.pid for container in containers if container.pid} | context.commands.pids_of_this_boot()
    ids = {form for container in containers for form in (container.id, container.id[:12])}
    return frozenset({*map(str, pids), *ids, *noise.words_of(snapshot.boot)})
