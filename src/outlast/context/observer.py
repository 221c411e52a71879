"""Watching a verb: the host before it, the calls that it makes, and the host after it.

A sweep and a draft watch in the same way, and differ in what they know beforehand. A sweep has a profile, which says
where the tool's state is, so it can trace the changes there. A draft has yet to find that out, so it looks at every
file that has been written anywhere on the host.

The calls come from the scenario's tracer. The observer adds the lookups, and the programs that the tool ran.

An observer judges nothing and changes nothing. What it returns is not redacted, so redact it before it is logged.
"""

from __future__ import annotations

import contextlib
import dataclasses
import posixpath
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from outlast.context import census
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.file_facts import SYSTEM_FILES
from outlast.context.registry.sqlite_format import JOURNAL_SUFFIXES
from outlast.context.secrets import EVERY_EXEC
from outlast.context.traps import Trap
from outlast.hosts.client.agent import Agent
from outlast.model.commands import Sprung, TrapRule
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.snapshots import RegistryFile, Snapshot
from outlast.model.traces import Traced

LOOKUP_CALLS = r"GET (?!/(_ping|version|info|events)$|.*/(logs|archive)$|/exec/).*"
QUIET_S, LONGEST_START_S = 0.5, 5.0
LARGEST_REGISTRY = 8 << 20


@dataclass(frozen=True)
class Footprint:
    """What has appeared anywhere on the host since the observer was made."""

    files: dict[str, FileInfo] = field(default_factory=dict)
    contents: dict[str, RegistryFile] = field(default_factory=dict)  # Only of files that have ever named an instance.
    mounts: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)  # The systemd units in which the tool's processes run.


@dataclass(frozen=True)
class HostState:
    snapshot: Snapshot
    census: dict[census.Kind, list[str]]
    footprint: Footprint  # Empty unless the observer looks at the whole host.


@dataclass(frozen=True)
class Observation:
    command: Command
    before: HostState
    after: HostState  # As soon as the verb has returned, when the instance may still be starting.
    trace: list[Traced]  # Changes under `state` and in volumes, syncs, locks and changing Docker calls.
    lookups: list[str]  # Docker calls that change nothing, and the programs that were run.
    out_of_reach: list[str]  # These programs were run too, but from where no shim would come first.
    mapped: list[str]  # These state files may have been changed through a memory mapping, which shows no call.


class Observer:
    def __init__(self, context: Context, names: Sequence[str], *, whole_host: bool = False) -> None:
        """`names` are the instances that the verbs are about. `whole_host` needs a disposable host."""
        self._context = context
        self._names = names
        self._at_start = self._agent.footprint() if whole_host else None
        self._naming_files: set[str] = set()

    @property
    def _agent(self) -> Agent:
        """Each boot has an agent of its own."""
        return self._context.host.agent

    def look(self) -> HostState:
        context = self._context
        footprint = self._footprint()
        snapshot = context.snapshots.refresh()
        kinds: list[census.Kind] = ["containers", "volumes", "networks"]
        if "systemd" in context.host.offers:
            kinds.append("units")
        return HostState(snapshot, {kind: census.names_of(context, kind) for kind in kinds}, footprint)

    def watch(self, run: Callable[[Sequence[Trap]], Command], *, trace: bool = False) -> Observation:
        """`run` starts the verb with the traps that it is given, and waits for it.

        `trace` needs a host that offers `tracing` and `api-proxy`. Without it, only a tracer that is on sees calls.
        """
        context = self._context
        lookups: list[Sprung] = []
        before = self.look()
        earlier = len(context.tracer.timeline.calls)
        with self._tracing(lookups) if trace else contextlib.nullcontext(()) as traps:
            command = run(traps)
            if trace and "daemon-tracing" in context.host.offers:
                self._wait_for_new_daemons(before.snapshot)
        calls = [call.traced for call in context.tracer.timeline.calls[earlier:]]
        after = self.look()
        mapped = self._mapped(calls, before.snapshot, after.snapshot) if trace else []
        distinct = dict.fromkeys((each.call, each.search_path) for each in lookups)
        in_reach = dict.fromkeys(call for call, search_path in distinct if self._is_in_reach(call, search_path))
        out_of_reach = dict.fromkeys(call for call, _ in distinct if call not in in_reach)
        return Observation(command, before, after, calls, list(in_reach), list(out_of_reach), mapped)

    def _is_in_reach(self, call: str, search_path: str | None) -> bool:
        """A tool may set its own PATH, put folders before the one that it was given, or know where a program is."""
        if search_path is None:
            return True
        folders, shims = search_path.split(":"), self._context.tool.shim_folder
        program = posixpath.basename(call.split(" ")[1])
        if shims not in folders or not self._agent.which(program, search_path):
            return False
        earlier = ":".join(folders[: folders.index(shims)])
        return not earlier or not self._agent.which(program, earlier)

    def _wait_for_new_daemons(self, before: Snapshot) -> None:
        """What a process writes just after it has detached itself is still the verb's work."""
        if all(process.key in before.processes for process in self._agent.processes(everything=False)):
            return
        ended, timeline = time.monotonic(), self._context.tracer.timeline
        quiet_s = QUIET_S * self._context.host.stretch
        self._context.wait_for(
            lambda: time.monotonic() > max(ended, timeline.last_call_at) + quiet_s, LONGEST_START_S, QUIET_S / 4
        )

    @contextlib.contextmanager
    def _tracing(self, lookups: list[Sprung]) -> Iterator[Sequence[Trap]]:
        """Yield the traps that the command needs beyond those of the tracer."""
        context = self._context
        at_the_proxy = Trap(TrapRule(LOOKUP_CALLS, action="note", onward=True), lookups.append)
        # A helper is not yet marked as one while the script that marks it hands over to it.
        handing_over = re.escape(f"exec {context.tool.real_helper_folder}/")
        execs = Trap(dataclasses.replace(EVERY_EXEC, pattern=f"(?!{handing_over}){EVERY_EXEC.pattern}"), lookups.append)
        try:
            context.proxy.set_trap(at_the_proxy)
            with context.tracer.switched_on():
                yield [execs]
        finally:
            at_the_proxy.lift()
            execs.lift()

    def _mapped(self, calls: list[Traced], before: Snapshot, after: Snapshot) -> list[str]:
        """A daemon may have mapped a file long ago. Then only a change of that file shows that the verb had a part."""
        old, new = before.parts.get("files", {}), after.parts.get("files", {})
        paths = {each.call.partition(" ")[2] for each in calls if each.call.startswith(("mmap ", "msync "))}
        paths.update(path for path in self._agent.mapped_files() if old.get(path) != new.get(path))
        return sorted(paths & new.keys())

    def _footprint(self) -> Footprint:
        if self._at_start is None:
            return Footprint()
        now = self._agent.footprint()
        written = [
            path
            for path, version in now["files"].items()
            if version != self._at_start["files"].get(path)
            and not any(is_at_or_below(path, top) for top in SYSTEM_FILES)
        ]
        files = self._agent.scan(written)
        mounts = sorted(set(now["mounts"]) - set(self._at_start["mounts"]))
        return Footprint(files, self._read_naming_files(files), mounts, now["units"])

    def _read_naming_files(self, files: dict[str, FileInfo]) -> dict[str, RegistryFile]:
        """A file is still read after it has dropped an instance's name, because that is how a `destroy` shows."""
        small = [path for path, file in files.items() if file.kind == "file" and (file.size or 0) <= LARGEST_REGISTRY]
        for place, _ in self._agent.search(small, [], [name.encode() for name in self._names]):
            self._naming_files.add(place.removesuffix("-wal"))
        self._naming_files |= {path for path in small if any(name in path for name in self._names)}
        return {path: self._read(path, files) for path in small if path in self._naming_files}

    def _read(self, path: str, files: dict[str, FileInfo]) -> RegistryFile:
        journals = {end: self._agent.read(path + end) or b"" for end in JOURNAL_SUFFIXES if path + end in files}
        return RegistryFile(self._agent.read(path), journals)
