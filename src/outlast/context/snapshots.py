"""Taking snapshots of a host, and keeping the ones that probes compare with."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from outlast.context.databases import Databases
from outlast.context.entry_secrets import EntrySecrets
from outlast.context.event_log import EventLog
from outlast.context.instances import Instances
from outlast.context.tool import Tool
from outlast.errors import Inconclusive, unknown
from outlast.hosts.errors import one_line
from outlast.hosts.protocol import Host
from outlast.model.containers import Criteria
from outlast.model.processes import Process
from outlast.model.snapshots import DOCKER_PARTS, AnyPart, Snapshot


class Snapshots:
    def __init__(self, host: Host, tool: Tool, instances: Instances, log: EventLog) -> None:
        self._host = host
        self._tool = tool
        self._instances = instances
        self._entry_secrets = EntrySecrets(tool, log)
        self.databases = Databases()
        self._latest: Snapshot | None = None
        self._names_in_latest: list[str] = []
        # The key is the phase that the snapshot ends. None stands for the start of the current phase.
        self.baselines: dict[str | None, Snapshot] = {}
        self.at_start: Snapshot | None = None
        self.before_boot: Snapshot | None = None  # This is the host before the step that last restarted it.
        self.first_look: Snapshot | None = None  # This is set while a probe `stays`.
        self.on_each: Callable[[Snapshot], None] = lambda _: None

    @property
    def now(self) -> Snapshot:
        """The latest snapshot. A new one is taken after `look_again`, and when another instance has been named."""
        if self._latest is None or self._names_in_latest != self._instances.names:
            self._names_in_latest = list(self._instances.names)
            self._latest = take(self._host, self._tool, self._names_in_latest)
            if self._latest.has("files"):
                with _reading(self._latest, "files"):
                    self._latest.parts["files"] = self.databases.with_rows(
                        self._host.agent, self._latest.parts.pop("files")
                    )
            self._entry_secrets.learn(self._latest, self._names_in_latest)
            self.on_each(self._latest)
        return self._latest

    @property
    def earlier(self) -> list[Snapshot]:
        """Every snapshot that has been kept to compare with."""
        kept = [self.at_start, self.before_boot, *self.baselines.values()]
        return [snapshot for snapshot in kept if snapshot]

    def started_by_steps(self, snapshot: Snapshot) -> list[Process]:
        """The snapshot's processes, without those that the boot commands had started before the first step."""
        at_start = self.at_start.processes if self.at_start else {}
        return [process for key, process in snapshot.processes.items() if key not in at_start]

    def look_again(self) -> None:
        self._latest = None

    def forget_if_before(self, moment: float) -> None:
        if self._latest and self._latest.taken < moment:
            self.look_again()

    def keep_only(self, phases: list[str]) -> None:
        self.baselines = {name: self.baselines[name] for name in phases}
        self.before_boot = None
        self.look_again()

    def refresh(self) -> Snapshot:
        """Take a new snapshot at once."""
        self.look_again()
        return self.now

    def baseline(self, since: str | None) -> Snapshot:
        """The host at the start of this phase, or at the end of the phase named."""
        if since not in self.baselines:
            raise Inconclusive(unknown("earlier phase", since, filter(None, self.baselines)))
        return self.baselines[since]


def take(host: Host, tool: Tool, names: list[str]) -> Snapshot:
    """On a shared host, the snapshot covers only the Docker objects of these instances."""
    snapshot = Snapshot(host.agent.boot_id)
    # The agent works while the engine is being asked.
    with ThreadPoolExecutor(max_workers=1) as background:
        asking_agent = background.submit(_ask_agent, snapshot, host, tool, names)
        _ask_engine(snapshot, host, tool, names)
        asking_agent.result()
    _compare_registries_by_meaning(snapshot, tool)
    if not host.shared:
        _look_inside_containers(snapshot, host)
    return snapshot


@contextlib.contextmanager
def _reading(snapshot: Snapshot, part: AnyPart) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        snapshot.problems[part] = one_line(error)


def _ask_agent(snapshot: Snapshot, host: Host, tool: Tool, names: list[str]) -> None:
    agent = host.agent
    profile = tool.profile.file
    registry_files = tool.registry_files(names)
    ignore = tool.paths(profile.ignore, names)
    with _reading(snapshot, "registries"):
        snapshot.parts["registries"] = {
            path: tool.registry_reader.fetch(agent, path, ignore) for path in registry_files
        }
    with _reading(snapshot, "files"):
        roots = [*tool.paths(profile.state, names), *registry_files]
        snapshot.parts["files"] = agent.scan_again(roots, ignore)
    with _reading(snapshot, "processes"):
        snapshot.parts["processes"] = {process.key: process for process in agent.processes(everything=False)}
    with _reading(snapshot, "listeners"):
        listeners = agent.listeners(everything=not host.shared)
        snapshot.parts["listeners"] = {listener.address: listener for listener in listeners}


def _ask_engine(snapshot: Snapshot, host: Host, tool: Tool, names: list[str]) -> None:
    engine = host.engine
    wanted = _what_to_look_for(host, tool, names)
    with _reading(snapshot, "containers"):
        containers = [found for criteria in wanted for found in engine.containers(criteria.labels, criteria.names)]
        snapshot.parts["containers"] = {container.id: container for container in containers}
    if not snapshot.has("containers"):
        # An engine that hangs would take its whole time limit again for each further part.
        snapshot.problems |= dict.fromkeys(DOCKER_PARTS, snapshot.problems["containers"])
        return
    mounted = {source for container in containers for source in container.mount_sources}
    with _reading(snapshot, "volumes"):
        snapshot.parts["volumes"] = {
            volume.name: volume
            for criteria in wanted
            for volume in engine.volumes(criteria.labels)
            if criteria.labels or criteria.matches(volume) or volume.name in mounted
        }
    with _reading(snapshot, "networks"):
        snapshot.parts["networks"] = {
            network.id: network
            for criteria in wanted
            for network in engine.networks(criteria.labels)
            if criteria.labels or criteria.matches(network)
        }


def _what_to_look_for(host: Host, tool: Tool, names: list[str]) -> list[Criteria]:
    if not host.shared:
        return [Criteria()]  # With nothing to match, everything does.
    if not tool.profile.file.containers:
        return []
    return [tool.criteria(name) for name in names]


def _compare_registries_by_meaning(snapshot: Snapshot, tool: Tool) -> None:
    """A registry's bytes also change with its ignored fields, or with a database's housekeeping. Neither counts."""
    if not snapshot.has("registries") or not snapshot.has("files"):
        return
    files = snapshot.files
    for path, file in snapshot.registries.items():
        if path in files and (text := tool.registry_reader.comparable_text(file, path)) is not None:
            files[path] = dataclasses.replace(files[path], content=text)
            for side_file in tool.registry_reader.side_files(path):
                files.pop(side_file, None)


def _look_inside_containers(snapshot: Snapshot, host: Host) -> None:
    containers = snapshot.parts.get("containers", {}).values()
    first_pids = {container.id: container.pid for container in containers if container.pid}
    if not first_pids:
        return
    with contextlib.suppress(Inconclusive):
        for container_id, commands in host.agent.inside(first_pids).items():
            # A process that is still being started shows as `runc init`, and one that is exiting has no command line.
            snapshot.inside[container_id] = {line for line in commands if line and not line.startswith("runc ")}
