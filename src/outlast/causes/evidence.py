"""What is known of one failure: its symptom, the story's trace, and the files that tie the two together."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from outlast.context import contents, file_names, naming
from outlast.context.context import Context
from outlast.context.timeline import BOOT, Call, Run, Strike, StrikeKind, Timeline
from outlast.model.commands import FILE_CHANGES
from outlast.model.facts import Thing
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.registry import Damaged, Entry, RegistryState
from outlast.model.results import BreachId, Cause
from outlast.model.snapshots import Snapshot
from outlast.model.traces import VOLUMES, is_tried_again

# The subject of a breach or of a probe starts in one of these ways if it is in the registry.
IN_THE_REGISTRY = ("the registry ", "the field ", "the rival's entry")
STOPPING: tuple[StrikeKind, ...] = ("cut", "deep cut", "kill", "refusal")  # A call that is held for these is not made.


class Blame(NamedTuple):
    cause: Cause
    calls: Sequence[Call]  # The mistake is in these.


@dataclass(frozen=True)
class Evidence:
    context: Context
    breach: BreachId | None
    subject: str  # This is the breach's, or what the probe was about. It is empty if the probe did not say.
    said: str  # This is what the tool printed about it, if that is known.

    @property
    def timeline(self) -> Timeline:
        return self.context.tracer.timeline

    @property
    def promise(self) -> str | None:
        return self.breach.promise if self.breach else None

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

    # Files.

    @property
    def is_about_the_registry(self) -> bool:
        return self.subject.startswith(IN_THE_REGISTRY)

    def is_the_registry(self, path: str) -> bool:
        return any(is_at_or_below(path, top) for top in self.context.tool.registry_files(self.context.names))

    def is_named(self, path: str) -> bool:
        """Whether the failure itself is about this file."""
        if self.is_the_registry(path) and self.is_about_the_registry:
            return True
        volume, in_a_volume, inner = path.removeprefix(f"{VOLUMES}/").partition("/_data/")
        thing = Thing("volume file", inner, volume) if in_a_volume else Thing("file", path)
        return self.identity(self.subject).removeprefix("the file ") == self.identity(str(thing))

    @functools.cached_property
    def named_files(self) -> set[str]:
        """Those of the changed files that the failure is about."""
        return set(filter(self.is_named, {path for call in self.changes for path in call.traced.paths}))

    def is_still_damaged(self, path: str, after: Snapshot | None) -> bool:
        """Whether the file is to this moment as a fault left it, which explains an instance that does not work.

        It also explains any failure of a command that has named the file.
        """
        may_explain = self.promise in ("works", "rerun", "status", "data", "result") or path in self.said
        if not may_explain or after is None:
            return False
        file = file_in(after, path)
        is_kept = file is not None and not file_names.is_housekeeping(self.context.short(path), file.size or 0)
        return is_kept and file == file_in(self.context.now, path)

    def is_unreadable(self, path: str, snapshot: Snapshot | None) -> bool:
        """Whether the file is empty, or is a registry that cannot be parsed."""
        file = file_in(snapshot, path)
        if snapshot is None or file is None or file.sha256 is None:
            return False
        is_damaged = any(isinstance(state, Damaged) for state in self.entries(snapshot).values())
        return contents.is_blank(file) or (is_damaged and self.is_the_registry(path))

    def entries(self, snapshot: Snapshot) -> dict[str, RegistryState]:
        """What the registry had for each instance that was known then."""
        tool, read = self.context.tool, snapshot.parts.get("registries", {})
        names = [name for name in self.context.names if tool.profile.file.registry and tool.registry_file(name) in read]
        return {name: tool.registry_state(snapshot, name) for name in names}

    def has_entry(self, name: str, snapshot: Snapshot) -> bool:
        return isinstance(self.entries(snapshot).get(name), Entry)

    # Words.

    def identity(self, text: str) -> str:
        return naming.identity(self.context, text)

    def shown(self, text: str) -> str:
        return self.context.general(text)

    def blame(self, kind: str, subject: str, sentence: str, remedy: str, *calls: Call) -> Blame:
        """`subject` and `sentence` may have the host's own paths and names."""
        return Blame(
            Cause(kind=kind, subject=self.identity(subject), sentence=self.shown(sentence), remedy=remedy), calls
        )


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


def who_ran(run: Run, calls: Sequence[Call]) -> str:
    """Like `who`, for a mistake that is in no one call. Of several processes, none is named."""
    own = [call for call in calls if call.run is run and not call.traced.in_daemon]
    return who(own[0]) if len({call.traced.program for call in own}) == 1 else f"`{run.verb}`"
