"""Classes of points: the runs of a verb's points between which nothing happens that a fault could tell apart.

Only some points of a class are played. If the tool recovers from two of them in one way, they stand for those between.
Otherwise the one in the middle is played too, and so on.

How fine a class is depends on the fault. See `Classes`.
"""

from __future__ import annotations

import bisect
import itertools
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from outlast.context import file_names
from outlast.faults.points import API, Classes, Grain, Point
from outlast.model.commands import SYNCS
from outlast.model.events import RIVAL_KEPT_OUT
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.traces import REMOVALS, TRUSTED_PROGRAMS, Call, Trace

ADDINGS = ("create", "write", "allocate", "mkdir", "chmod", "link", "symlink", "truncate")
MOST_ODD_POINTS = 12
BOTH_ENDS = 2  # A class of no more points than this is played whole.


def classes_of(trace: Trace, registry: str | None = None) -> list[Classes]:
    """The numbers of the classes of the moment before each call. `registry` is as the profile writes it."""
    made: set[str] = set()  # The verb has made these folders so far.
    removed = {call.subject for call in trace.calls if call.kind == "rmdir"}

    def is_within(path: str, folders: set[str]) -> bool:
        return path in folders or any(str(folder) in folders for folder in PurePosixPath(path).parents)

    def is_its_own_affair(call: Call) -> bool:
        """It is in a tree that the verb makes or removes, and so changes nothing that was shared or that stays."""
        return (is_within(call.subject, made) or is_within(call.subject, removed)) and call.subject != registry

    def is_idle(call: Call) -> bool:
        """It only adds to what nobody reads yet, or only takes away a part of a tree that is to go altogether."""
        if call.kind in REMOVALS:
            return is_within(call.subject, removed) and not is_within(call.subject, made)
        is_unread = (
            is_within(call.subject, made) or trace.is_on_a_temporary_file(call) or file_names.is_log(call.subject)
        )
        return call.kind in ADDINGS and not call.is_synced and is_unread

    numbers = [Classes(0, 0, 0)]
    for call, later in itertools.pairwise(trace.calls):
        is_same = (call.is_ignored or is_idle(call)) and _are_of_one_program(call, later)
        is_lasting = call.kind in (API, *SYNCS, "msync") or call.is_synced
        fine, by_trees, by_syncs = numbers[-1]
        is_outside = not is_same and not is_its_own_affair(call)
        numbers.append(Classes(fine + (not is_same), by_trees + is_outside, by_syncs + is_lasting))
        if call.kind == "mkdir":
            made.add(call.subject)
    return numbers


def _are_of_one_program(call: Call, later: Call) -> bool:
    """A script may use `mkdir` and `cp` in turn, and neither is a helper."""
    are_trusted = all(TRUSTED_PROGRAMS.fullmatch(each.program) for each in (call, later))
    return call.in_daemon == later.in_daemon and (call.program == later.program or are_trusted)


def locks_of(trace: Trace) -> list[int]:
    """For each call, how many times a lock has been taken or given up before it."""
    return list(itertools.accumulate((call.kind == "flock" for call in trace.calls), initial=0))


@dataclass(frozen=True)
class Series:
    """The points of one class that one fault fits, in their order."""

    points: Sequence[Point]
    landmarks: Sequence[int]  # The points at these places in the list are always played.
    scenario_at: Callable[[Point], PlannedScenario]
    grain: Grain = "fine"

    def scenario(self, place: int) -> PlannedScenario:
        scenario = self.scenario_at(self.points[place])
        scenario.may_stand_for_others = len(self.points) > BOTH_ENDS
        return scenario

    def is_one_class(self, low: int, high: int, recovery: str) -> bool:
        """Whether the tool may be taken to recover in this way between two points at which it has.

        No trace shows when a lock is let go by closing its file, so a rival has to be seen to be kept out at both.
        """
        return self.points[low].group(self.grain) == self.points[high].group(self.grain) or RIVAL_KEPT_OUT in recovery


def series_of(
    points: Sequence[Point],
    scenario_at: Callable[[Point], PlannedScenario],
    *,
    aimed_at: Collection[int] = (),
    is_a_race: bool = False,
    is_thorough: bool = False,
    grain: Grain = "fine",
) -> Iterator[Series]:
    """`aimed_at` are places in the trace where the fault should hurt. A thorough fault gets more of each class."""

    def class_of(point: Point) -> object:
        return ("lock", point.locks_before) if is_a_race and point.locks_before else point.group(grain)

    places = [point.place for point in points if point.classes]
    aimed = {places[max(bisect.bisect_right(places, place) - 1, 0)] for place in aimed_at if places}
    for key, run in itertools.groupby(points, key=class_of):
        for members in [list(run)] if key is not None else [[point] for point in run]:
            landmarks = {0, len(members) - 1, *(at for at, point in enumerate(members) if point.place in aimed)}
            if is_thorough:
                landmarks |= {len(members) // 2, *_after_the_odd(members)}
            yield Series(members, sorted(landmarks), scenario_at, grain)


def _after_the_odd(points: Sequence[Point]) -> list[int]:
    """In a crowd of like files, one that is not like the others may be a marker that a later command goes by."""
    files = {point.pattern for point in points}
    counts = Counter(map(_shape_of, files))
    last_of = {point.pattern: at for at, point in enumerate(points)}
    odd = sorted(last_of[file] + 1 for file in files if counts[_shape_of(file)] == 1)
    odd = [at for at in odd if at < len(points)]
    return odd[:: len(odd) // MOST_ODD_POINTS + 1]


def _shape_of(path: str) -> tuple[int, str]:
    name = posixpath.basename(path)
    return path.count("/"), posixpath.splitext(name)[1] or re.sub(r"\d+", "0", name)
