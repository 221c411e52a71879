"""The facts about Docker's objects, and about the files in volumes."""

from __future__ import annotations

import json
from collections.abc import Iterator

from outlast.context import file_facts, naming, volumes
from outlast.context.context import Context
from outlast.hosts.docker.tasks import TASK_LABELS
from outlast.model.containers import Container, Network, Volume
from outlast.model.facts import MOUNT, Fact, Thing
from outlast.model.snapshots import Snapshot

# Each is a setting's name, and its key in what `docker inspect` gives.
PLAIN_SETTINGS = {"entry point": "Entrypoint", "command": "Cmd", "user": "User", "working folder": "WorkingDir"}

Facts = Iterator[tuple[Thing, Fact]]


def objects(context: Context, snapshot: Snapshot) -> Facts:
    names = context.names if context.tool.profile.file.containers else []

    def owner_of(thing: Container | Volume | Network) -> str | None:
        return naming.only(context, [name for name in names if context.instances.owns(name, thing)])

    for container in snapshot.containers.values():
        yield from _container(context, container, owner_of(container))
    for network in snapshot.parts.get("networks", {}).values():
        yield Thing("network", naming.shown(context, network.name)), Fact(owner=owner_of(network))
    used = {name: volumes.names_of(context, name, snapshot) for name in names}
    for volume in snapshot.volumes.values():
        users = [name for name in names if volume.name in used[name]]
        name, owner = naming.shown(context, volume.name), naming.only(context, users)
        yield Thing("volume", name), Fact(owner=owner)
        for path, file in volumes.files_in(context, volume).items() if users else ():
            if file.kind in ("file", "link"):
                on_the_host = f"{volume.folder}/{path}" if volume.folder and not context.host.shared else None
                fact = file_facts.of_file(context, on_the_host, file, owner)
                yield Thing("volume file", naming.shown(context, path), name), fact


def _container(context: Context, container: Container, owner: str | None) -> Facts:
    name, limits, hide = naming.shown(context, container.name), container.limits, context.contents.hide
    yield Thing("container", name), Fact(owner=owner)
    state = "running" if container.state in ("running", "restarting") else "stopped"
    yield Thing("state", name), Fact(hide(state), owner, shown="created" if container.state == "created" else state)
    # Docker writes "no limit" as 0 or as -1. Each limit is one word, so that none is taken for another.
    shown = f"cpus{max(limits.cpus, 0) * 1000:.0f}m memory{max(limits.memory, 0) >> 10}k pids{max(limits.pids, 0)}"
    yield Thing("limits", name), Fact(hide(shown), owner, shown=shown)
    for what, value in _open_settings(container).items():
        fact = Fact(hide(value), owner, shown=naming.shown(context, value))
        yield Thing("setting", naming.shown(context, what), name), fact
    for what, value in _closed_settings(container).items():
        yield Thing("setting", naming.shown(context, what), name), Fact(hide(value), owner)


def _open_settings(container: Container) -> dict[str, str]:
    mounts = (mount.partition(":") for mount in container.mounts)
    settings = {f"{MOUNT}{destination}": source for source, _, destination in mounts}
    return settings | container.access | {"image": container.image, "restart policy": container.restart_policy}


def _closed_settings(container: Container) -> dict[str, str]:
    """These may hold secrets, and are never shown."""
    config, host_config = json.loads(container.settings or "[{}, {}]")
    variables = (each.partition("=") for each in config.get("Env") or [])
    settings = {f"variable {name}": value for name, _, value in variables}
    settings |= {f"label {name}": value for name, value in container.labels.items() if not name.startswith(TASK_LABELS)}
    settings |= {what: json.dumps(config[key]) for what, key in PLAIN_SETTINGS.items() if config.get(key)}
    for port, bindings in (host_config.get("PortBindings") or {}).items():
        settings[f"address of the port {port}"] = json.dumps(bindings)
    for key in ("ReadonlyRootfs", "CapDrop", "SecurityOpt", "ExtraHosts", "Dns", "Tmpfs", "Ulimits", "Sysctls"):
        settings |= {f"option {key}": json.dumps(host_config[key], sort_keys=True)} if host_config.get(key) else {}
    return settings


def images(context: Context) -> Facts:
    containers = context.tool.profile.file.containers
    for image in context.host.engine.images() if containers else []:
        has_labels = containers is not None and bool(containers.labels)
        owners = [name for name in context.names if has_labels and context.instances.owns(name, image)]
        owner = naming.only(context, owners) or naming.owner_of(context, image.name)
        yield Thing("image", naming.shown(context, image.name)), Fact(owner=owner)
