"""One look at everything that a tool can leave on a host, and what differs between two looks."""

from __future__ import annotations

import contextlib
import difflib
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from docker import APIClient
from docker.errors import NotFound

from outlast.errors import Inconclusive
from outlast.hosts import engine
from outlast.hosts.channel import READ_LIMIT
from outlast.hosts.protocol import Host
from outlast.redact import Redactor
from outlast.runtime import registry
from outlast.runtime.tool import Tool

Things = dict[str, dict[str, Any]]
DOCKER_PARTS = ("containers", "volumes", "networks")
PARTS = ("files", *DOCKER_PARTS, "processes", "listeners")
SINGULAR = dict(zip(PARTS, ("file", "container", "volume", "network", "process", "listener"), strict=True))
BUILT_IN_NETWORKS = ("bridge", "host", "none")  # the engine makes these anew when it starts
LIMITS = {"cpus": "NanoCpus", "memory": "Memory", "memory-swap": "MemorySwap", "pids": "PidsLimit"}
MOST_DIFF_LINES = 40


@dataclass
class Snapshot:
    """A part that could not be read is remembered as such, so that only a probe that needs it is inconclusive."""

    boot: str
    parts: dict[str, Things] = field(default_factory=dict)
    troubles: dict[str, str] = field(default_factory=dict)
    extras: dict[Any, Any] = field(default_factory=dict)  # see ProbeOptions.remember
    inside: dict[str, set[str]] = field(default_factory=dict)  # each container's command lines, for diagnosis
    taken: float = field(default_factory=time.monotonic)

    def __getitem__(self, part: str) -> Things:
        if part in self.troubles:
            raise Inconclusive(f"cannot look at the {part}: {self.troubles[part]}")
        return self.parts[part]


def take(host: Host, tool: Tool, names: list[str]) -> Snapshot:
    """On a shared host it covers only these instances."""
    profile, agent = tool.profile.file, host.agent
    selectors: list[dict[str, Any]] = [{}]
    if host.shared:
        selectors = [engine.label_filter(tool.labels(name)) for name in names if profile.containers]
    registries = sorted({tool.registry_file(name) for name in names if profile.registry})
    # The agent works on these while the engine is being asked.
    contents = {path: agent.begin("read", path=path, limit=READ_LIMIT) for path in registries}
    roots = [*tool.paths(profile.state, names), *registries]
    files = agent.begin("scan", roots=roots, ignore=tool.paths(profile.ignore, names))
    processes, listeners = agent.begin("processes"), agent.begin("listeners", everything=not host.shared)
    readers: dict[str, Callable[[], Things]] = {
        "containers": lambda: dict(_containers(host.docker, selectors)),
        "volumes": lambda: {
            volume["Name"]: {"name": volume["Name"], "labels": volume["Labels"] or {}, "made": volume.get("CreatedAt")}
            for selector in selectors
            for volume in host.docker.volumes(filters=selector)["Volumes"] or []
        },
        "networks": lambda: {
            network["Id"]: {"name": network["Name"], "labels": network["Labels"] or {}}
            for selector in selectors
            for network in host.docker.networks(filters=selector)
            if network["Name"] not in BUILT_IN_NETWORKS
        },
        "registries": lambda: {path: {"data": content()} for path, content in contents.items()},
        "files": files,
        "processes": lambda: {
            f"{one['pid']}@{one['started']}": {"name": f"{one['pid']} ({' '.join(one['command'].split())})"}
            for one in processes()
        },
        "listeners": lambda: {
            address: {"name": f"{address} ({owner})" if owner else address} for address, owner in listeners().items()
        },
    }
    snapshot = Snapshot(agent.facts["boot_id"])
    for part, read in readers.items():
        if part in DOCKER_PARTS and "containers" in snapshot.troubles:
            snapshot.troubles[part] = snapshot.troubles["containers"]
            continue
        try:
            snapshot.parts[part] = read()
        except Exception as error:
            snapshot.troubles[part] = engine.explain(error)
    _mark_ignored_fields(snapshot, tool)
    pids = {key: one.pop("pid") for key, one in snapshot.parts.get("containers", {}).items()}
    if not host.shared and any(pids.values()):
        with contextlib.suppress(Inconclusive):
            snapshot.inside = {
                key: {command for command in commands if command and not command.startswith("runc ")}
                for key, commands in agent.call("inside", pids=pids).items()
            }
    return snapshot


def _mark_ignored_fields(snapshot: Snapshot, tool: Tool) -> None:
    """Give each registry file a `content` that leaves out `registry.ignore`, for `changes` to compare instead."""
    declared = tool.profile.file.registry
    for path, file in snapshot.parts.get("registries", {}).items():
        if declared and declared.ignore and file["data"] and path in snapshot.parts.get("files", {}):
            with contextlib.suppress(registry.Damaged):
                content = _without_anywhere(registry.parse(file["data"], path, declared.format), declared.ignore)
                snapshot.parts["files"][path]["content"] = json.dumps(content, indent=1, sort_keys=True)


def _without_anywhere(value: Any, ignored: list[str]) -> Any:
    if isinstance(value, list):
        return [_without_anywhere(item, ignored) for item in value]
    if isinstance(value, dict):
        return {key: _without_anywhere(inner, ignored) for key, inner in registry.without(value, ignored).items()}
    return value


def _containers(client: APIClient, selectors: list[dict[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
    for selector in selectors:
        for listed in client.containers(all=True, filters=selector):
            with contextlib.suppress(NotFound):
                yield listed["Id"], _describe(client.inspect_container(listed["Id"]))


def _describe(inspected: dict[str, Any]) -> dict[str, Any]:
    state, settings = inspected["State"], inspected["HostConfig"]
    limits = {name: settings.get(key) or 0 for name, key in LIMITS.items()}
    quota = max(settings.get("CpuQuota") or 0, 0) / (settings.get("CpuPeriod") or 100_000)
    return {
        "id": inspected["Id"],
        "name": inspected["Name"].lstrip("/"),
        "pid": state["Pid"],
        "state": state["Status"],
        "exit-code": state["ExitCode"],
        "out-of-memory": state["OOMKilled"],
        "started": state["StartedAt"],
        "restarts": inspected["RestartCount"],
        "restart-policy": settings["RestartPolicy"]["Name"] or "no",
        "image": inspected["Config"]["Image"],
        "labels": inspected["Config"]["Labels"] or {},
        "limits": {**limits, "cpus": limits["cpus"] / 1e9 or quota},
        "mounts": sorted(f"{one.get('Name') or one['Source']}:{one['Destination']}" for one in inspected["Mounts"]),
    }


class Change(NamedTuple):
    part: str
    key: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None

    @property
    def name(self) -> str:
        return str((self.before or self.after or {}).get("name", self.key))


def changes(before: Snapshot, after: Snapshot, parts: tuple[str, ...] = PARTS) -> list[Change]:
    found = []
    for part in parts:
        old, new = before[part], after[part]
        if part == "processes" and before.boot != after.boot:
            old, new = _by_command(old), _by_command(new)
        for key in sorted(old.keys() | new.keys()):
            if key not in old or key not in new or _essence(part, old[key]) != _essence(part, new[key]):
                found.append(Change(part, key, old.get(key), new.get(key)))
    return found


def _by_command(processes: Things) -> Things:
    """Across a reboot no pid means anything, so a process that came back counts as the same."""
    seen: Counter[str] = Counter()
    found = {}
    for process in processes.values():
        command = process["name"].partition(" ")[2]
        seen[command] += 1
        found[f"{command} {seen[command]}"] = process
    return found


def readable_changes(before: Snapshot, after: Snapshot) -> list[Change]:
    """The changes in those parts that both could read."""
    return changes(before, after, tuple(part for part in PARTS if part in before.parts and part in after.parts))


def _essence(part: str, thing: dict[str, Any]) -> Any:
    if part in ("processes", "listeners"):
        return None  # the key says it all; a process may retitle itself
    return (thing["mode"], thing["content"]) if "content" in thing else thing


def short(path: str, home: str) -> str:
    return "~" + path[len(home) :] if path.startswith(f"{home}/") else path


def show(found: list[Change], redactor: Redactor, home: str, most: int = 60) -> str:
    """`+` for new, `-` for gone and `~` for changed, with what changed below."""
    lines = []
    for change in found[:most]:
        mark = "+" if change.before is None else "-" if change.after is None else "~"
        lines.append(f"{mark} {SINGULAR[change.part]} {short(change.name, home)}")
        if change.before and change.after:
            lines += [f"    {line}" for line in _details(change.before, change.after, redactor)]
    return "\n".join(lines + [f"... and {len(found) - most} more"] * (len(found) > most))


def _details(before: dict[str, Any], after: dict[str, Any], redactor: Redactor) -> list[str]:
    if isinstance(before.get("limits"), dict):
        before, after = ({**one, **one["limits"], "limits": None} for one in (before, after))
    keys = [key for key in before | after if key not in ("text", "content", "sha256")]
    lines = [f"{key}: {before.get(key)} -> {after.get(key)}" for key in keys if before.get(key) != after.get(key)]
    if before.get("sha256") != after.get("sha256"):
        old, new = (redactor.text(one.get("text", "")).splitlines() for one in (before, after))
        both = "text" in before and "text" in after
        diff = [line[:200] for line in difflib.unified_diff(old, new, lineterm="", n=1) if both][2:]
        diff = [line for line in diff if not line.startswith("@@")] or ["its content differs"]
        lines += diff[:MOST_DIFF_LINES] + ["..."] * (len(diff) > MOST_DIFF_LINES)
    return lines
