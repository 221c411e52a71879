"""What is known of one failure: the scenario's trace, its faults, and the files that have changed."""

from __future__ import annotations

import fnmatch
import functools
import glob
import itertools
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from outlast.context.context import Context
from outlast.context.timeline import BOOT, Call, Run, Strike, StrikeKind, Timeline
from outlast.judge import noise
from outlast.model.commands import FILE_CHANGES
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.snapshots import Snapshot
from outlast.model.traces import is_tried_again

STOPPING: tuple[StrikeKind, ...] = ("cut", "deep cut", "kill", "stop", "refusal")  # A call held for these is not made.
CLOCK_TICK_S = 0.02  # A file's times lag behind the clock by up to this.
MOST_LIKELY = 2


@dataclass(frozen=True)
class Evidence:
    context: Context
    said: str = ""  # This is the failure's message, and what the tool printed about it.
    promises: Collection[str] = ()  # These were broken.

    @property
    def timeline(self) -> Timeline:
        return self.context.tracer.timeline

    @functools.cached_property
    def calls(self) -> list[Call]:
        """The calls that were really made."""
        stopped = {each.place for each in self.timeline.strikes if each.kind in STOPPING and self.held_call(each)}
        pairs = itertools.pairwise(self.timeline.calls)
        failed = {call.place for call, later in pairs if is_tried_again(call.traced, later.traced)}
        return [call for call in self.timeline.calls if call.place not in stopped and call.place not in failed]

    @functools.cached_property
    def changes(self) -> list[Call]:
        return [call for call in self.calls if call.traced.kind in FILE_CHANGES]

    def strike(self, *kinds: StrikeKind) -> Strike | None:
        """The latest fault of these kinds, unless a later phase has had a fault of its own."""
        strikes = self.timeline.strikes
        return next(
            (each for each in reversed(strikes) if each.kind in kinds and each.phase == strikes[-1].phase), None
        )

    def held_call(self, strike: Strike) -> Call | None:
        call = self.timeline.calls[strike.place] if strike.place < len(self.timeline.calls) else None
        return call if call and call.traced is strike.held else None

    def calls_before(self, strike: Strike) -> list[Call]:
        return [call for call in self.calls if call.place < strike.place and call.run.phase == strike.phase]

    def run_that_met(self, strike: Strike) -> Run | None:
        """A helper or a disk is made to fail before the command starts."""
        if strike.run or strike.kind not in ("refusal", "full disk", "deceit"):
            return strike.run
        return next(iter(self.timeline.runs[strike.runs_before :]), None)

    def recovery(self) -> list[Run]:
        """The runs after the last fault, up to the `destroy` with which a recovery ends."""
        if not self.timeline.strikes:
            return []
        strike = self.timeline.strikes[-1]
        later = [run for run in self.timeline.runs[strike.runs_before :] if run is not self.run_that_met(strike)]
        return list(itertools.takewhile(lambda run: run.verb != "destroy", later))

    def runs_before(self, run: Run) -> int:
        earlier = self.timeline.runs[: self.timeline.runs.index(run)]
        return sum(each.verb == run.verb for each in earlier)

    # Files.

    @functools.cached_property
    def _change_times(self) -> dict[str, float]:
        """When each file that has been written on the host last changed, wherever it is."""
        files = self.context.host.agent.footprint()["files"]
        home, ours = self.context.host.home, (self.context.host.work, "/tmp", "/run")
        return {
            path: int(version.split()[-1]) / 1e9
            for path, version in files.items()
            if is_at_or_below(path, home) or not any(is_at_or_below(path, top) for top in ours)
            if "/.outlast-" not in path
        }

    def changed_between(self, start: float, end: float) -> list[str]:
        return [path for path, at in self._change_times.items() if start - CLOCK_TICK_S < at < end]

    def changed_by(self, run: Run, after: Snapshot | None = None) -> list[str]:
        """What the run has left otherwise than it was. Outside `state`, that is only what has not changed again."""
        old, new = run.before.parts.get("files", {}), (after or run.after or self.context.now).parts.get("files", {})
        later = self.timeline.runs[self.timeline.runs.index(run) + 1 :]
        unseen = self.changed_between(run.began, later[0].began if later else math.inf)
        folders = [call.traced.path for call in self.changes if call.run is run and call.traced.kind == "mkdir"]
        unseen += [path for path in folders[:100] if path not in new and self.context.host.agent.exists(path)]
        seen = [path for path in old.keys() | new.keys() if old.get(path) != new.get(path)]
        return [*seen, *(path for path in unseen if path not in new and path not in old)]

    def by_glob(self, paths: Iterable[str]) -> dict[str, str]:
        """The user's glue is not the tool's to answer for."""
        glue = self.context.commands.glue.paths
        found = {self._glob_of(path): path for path in sorted(paths) if path not in glue}
        return {each: path for each, path in found.items() if not self._finds_other_files(each)}

    def _glob_of(self, path: str) -> str:
        name = self.context.names[0]
        return name.join(noise.mask_random(glob.escape(part), "*") for part in path.split(name))

    def _finds_other_files(self, pattern: str) -> bool:
        """A name that is all random gives `*`. A cure would then act on the whole folder, and one file be blamed."""
        if "*" not in pattern:
            return False
        matching = fnmatch.filter(self._paths_by_depth.get(pattern.count("/"), ()), pattern)
        return any(self._glob_of(path) == glob.escape(path) for path in matching)

    @functools.cached_property
    def _paths_by_depth(self) -> dict[int, list[str]]:
        """Each file that has been seen or changed."""
        paths = {*self.context.now.parts.get("files", {}), *(call.traced.path for call in self.changes)}
        by_depth = defaultdict(list)
        for path in paths:
            by_depth[path.count("/")].append(path)
        return by_depth

    def likeliest(self, files: dict[str, str], also: Sequence[str] = ()) -> list[str]:
        """The globs of those that the failure names, and then of the registry or `also`. This only saves replays."""
        context, said = self.context, self.identity(self.said)
        registries = context.tool.registry_files(context.names)
        named = [
            each
            for each, path in files.items()
            if re.search(rf"{re.escape(self.identity(path))}(?![\w/-]|\.\w)", said) and path not in registries
        ]
        named.sort(key=len, reverse=True)
        others = [each for wanted in (*also, *registries) for each, path in files.items() if path == wanted]
        return list(dict.fromkeys([*named, *others]))[:MOST_LIKELY]

    # Words.

    def identity(self, text: str) -> str:
        return noise.shape_of(self.context.general(text))


def file_in(snapshot: Snapshot | None, path: str) -> FileInfo | None:
    return snapshot.parts.get("files", {}).get(path) if snapshot else None


def who(call: Call) -> str:
    """The start of a sentence about a call."""
    process = f"the process `{call.traced.program}`"
    if call.run.verb == BOOT:
        return f"At boot, {process}"
    if call.traced.in_daemon:
        return f"For `{call.run.verb}`, {process} of a daemon or a container"
    return f"`{call.run.verb}`, in {process},"


def who_ran(run: Run) -> str:
    return "What runs at boot" if run.verb == BOOT else f"`{run.verb}`"
