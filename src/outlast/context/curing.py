"""Applying the cures of an experiment. The steps call this at each moment at which one may be due."""

from __future__ import annotations

import glob
from dataclasses import dataclass, field

from outlast.context.command import Command
from outlast.context.full_disks import FullDisks
from outlast.context.instances import Instances
from outlast.context.snapshots import Snapshots
from outlast.context.timeline import Run
from outlast.context.tool import Tool
from outlast.hosts.protocol import Host
from outlast.model.cures import Action, Cure
from outlast.model.files import FileInfo


@dataclass
class StateCopy:
    """The tool's state on a host that has met no fault."""

    archive: bytes
    files: dict[str, FileInfo]
    earlier: dict[str, FileInfo]  # This is from before the shutdown, if there was one.


@dataclass
class _Undoing:
    cure: Cure
    run: Run
    copy: bytes
    containers: set[str]


@dataclass
class Curing:
    host: Host
    tool: Tool
    instances: Instances
    snapshots: Snapshots
    full_disks: FullDisks
    cures: tuple[Cure, ...] = ()
    patience_s: float | None = None
    state_copy: StateCopy | None = None
    _undoings: list[_Undoing] = field(default_factory=list)
    # These are put back after a cut. To sync what has just been undone would also save the tool's own changes.
    _kept: list[tuple[Cure, bytes]] = field(default_factory=list)
    _before_the_shutdown: dict[str, FileInfo] = field(default_factory=dict)

    def has(self, action: Action) -> bool:
        return bool(self._of(action))

    def before_a_step(self) -> None:
        if self.has("restart policy"):
            for container in self.snapshots.refresh().parts.get("containers", {}).values():
                if container.restart_policy == "no" and container.state == "running":
                    self.host.engine.restart_unless_stopped(container.id)

    def before_a_run(self, run: Run, runs_before: int) -> None:
        """`runs_before` counts the traced runs of its verb, and is -1 if this one is not traced."""
        self._kept.clear()
        for cure in [*self._of("undo"), *self._of("remove containers"), *self._of("start containers")]:
            is_due = runs_before >= cure.runs_before if cure.onward else runs_before == cure.runs_before
            if cure.verb != run.verb or not is_due:
                continue
            if cure.action == "start containers":
                for container in self.snapshots.refresh().containers.values():
                    self.host.engine.start(container.id)
            else:
                containers = set() if cure.paths else set(self.snapshots.refresh().containers)
                self._undoings.append(_Undoing(cure, run, self.host.agent.pack(list(cure.paths)), containers))

    def after_a_command(self, command: Command) -> None:
        if self.has("fail") and self.full_disks.folders and command.invocation.verb not in (None, "status"):
            command.code = command.code or 1
        self.undo_what_is_over()

    def undo_what_is_over(self) -> None:
        """Nothing can be put back on a full disk, so this is called after each step too."""
        for undoing in [each for each in self._undoings if each.run.is_over and not self.full_disks.folders]:
            self._undo(undoing)

    def before_a_cut(self) -> None:
        self.before_a_step()
        for cure in self._of("sync"):
            self.host.agent.sync_files(list(cure.paths))
        self._kept += [(cure, self.host.agent.pack(list(cure.paths))) for cure in self._of("keep")]
        if self.has("clean shutdown"):
            self._before_the_shutdown = self.host.agent.scan(self._state)

    def after_a_cut(self) -> None:
        """The host has booted, and has yet to start anything."""
        for undoing in [each for each in self._undoings if each.cure.paths]:
            self._undo(undoing)
        for cure, copy in [*self._kept, *((cure, cure.copy) for cure in self._of("lend at boot"))]:
            self.host.agent.put_back(list(cure.paths), copy)
        if self.has("clean shutdown"):
            self._copy_the_state()

    def at_an_upgrade(self) -> None:
        for cure in self._of("lend at upgrade"):
            self.host.agent.put_back(list(cure.paths), cure.copy)
        if self.has("new install"):
            self._copy_the_state()

    def _of(self, action: Action) -> list[Cure]:
        return [cure for cure in self.cures if cure.action == action]

    @property
    def _state(self) -> list[str]:
        return self.tool.paths(self.tool.profile.file.state, self.instances.names)

    def _copy_the_state(self) -> None:
        archive = self.host.agent.pack([glob.escape(path) for path in self._state])
        self.state_copy = StateCopy(archive, self.host.agent.scan(self._state), self._before_the_shutdown)

    def _undo(self, undoing: _Undoing) -> None:
        self._undoings.remove(undoing)
        if undoing.cure.paths:
            self.host.agent.put_back(list(undoing.cure.paths), undoing.copy)
            self._kept.append((undoing.cure, undoing.copy))
        else:
            for container_id in self.snapshots.refresh().containers.keys() - undoing.containers:
                self.host.engine.remove(container_id)
        self.snapshots.look_again()
