"""Finding a verb's points in two recordings of it."""

from __future__ import annotations

import bisect
import dataclasses
import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection

from outlast.faults.points import API, HELPER, LOOKUP, Point
from outlast.judge import noise
from outlast.judge.noise import NAME
from outlast.model.events import Recorded
from outlast.redact import ANY_MASK
from outlast.sweep import classes
from outlast.sweep.subjects import Subjects
from outlast.sweep.traces import ANY_ID, TRUSTED_PROGRAMS, Call, Trace


def find_points(first: Trace, second: Trace, registry: str | None = None) -> list[Point]:
    """Return the points at which the first trace changed something. What differs in the second is a wildcard."""
    ours, theirs = _by_kind(first), _by_kind(second)
    groups, locks = classes.classes_of(first, registry), classes.locks_of(first)
    points = []
    for call in (call for call in first.calls if call.is_worth_a_fault):
        own, other = ours[call.kind, call.in_daemon], theirs.get((call.kind, call.in_daemon), Subjects([]))
        pattern = noise.for_a_later_run(call.subject, other.like(call.subject)).replace(ANY_ID, "*")
        # A call that is no point still counts towards `nth`, because a trap will see it.
        # A later run may not reach what only one of these two did.
        nth = min(bisect.bisect_right(own.places(pattern), call.place), len(other.places(pattern)))
        lasting = None
        if call.kind == "write":
            # The fix for a write in place is to write another file, so a reproducer names only the folder.
            in_folder = pattern.rpartition("/")[0] + "/*"
            nth_in_folder = bisect.bisect_right(own.places(in_folder), call.place)
            lasting = Point(call.kind, in_folder, nth_in_folder, call.in_daemon, size=call.size)
        if nth:
            point = Point(call.kind, pattern, nth, call.in_daemon, lasting, call.place)
            point = dataclasses.replace(
                point,
                loose=_loose(call, own),
                classes=groups[call.place],
                size=call.size,
                locks_before=locks[call.place],
                dies_of_ctrl_c=call.place in first.dying_of_ctrl_c,
                follows_a_pid=call.place > first.last_place_with_no_pid,
                continues_a_write=first.continues_a_write(call),
            )
            points.append(point)
    return list(dict.fromkeys(points))


def _loose(call: Call, own: Subjects) -> Point | None:
    """Count the calls of its kind in the instance's whole folder."""
    above, name, below = call.subject.partition(f"{NAME}/")
    if not below or call.kind == API or ANY_ID in above:
        return None
    pattern = f"{glob.escape(above)}{name}*"
    return Point(
        call.kind, pattern, bisect.bisect_right(own.places(pattern), call.place), call.in_daemon, size=call.size
    )


def numbered(points: list[Point]) -> list[Point]:
    return [dataclasses.replace(point, number=number) for number, point in enumerate(points, 1)]


def _by_kind(trace: Trace) -> dict[tuple[str, bool], Subjects]:
    placed: dict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)
    for call in trace.calls:
        placed[call.kind, call.in_daemon] += [(call.place, subject) for subject in call.subjects]
    return {kind: Subjects(subjects) for kind, subjects in placed.items()}


def find_questions(first: Recorded, second: Recorded, own: Collection[str], helpers: Collection[str]) -> list[Point]:
    """Return the lookups and helpers that both recordings have. `own` has the names of the tool's own programs."""
    in_first, in_second = (
        [point for line in recorded.lookups if (point := _question(line, recorded, own, helpers))]
        for recorded in (first, second)
    )
    in_both = set(in_first) & set(in_second)
    return [point for point in dict.fromkeys(in_first) if point in in_both]


def helpers_out_of_reach(recorded: Recorded, own: Collection[str], helpers: Collection[str]) -> list[Point]:
    return [point for line in recorded.out_of_reach if (point := _question(line, recorded, own, helpers))]


def _question(line: str, recorded: Recorded, own: Collection[str], helpers: Collection[str]) -> Point | None:
    """A helper's point is its name and its first word that is no option, as in `git fetch`."""
    if not line.startswith("exec "):
        return Point(LOOKUP, noise.mask_ids(ANY_MASK.sub("*", line).replace(recorded.instance, NAME), "*"))
    _, path, *arguments = line.split(" ")
    program = posixpath.basename(path)
    # A shim stands only before a program that is looked for on PATH.
    if program in own or (program not in helpers and (path != program or TRUSTED_PROGRAMS.fullmatch(program))):
        return None
    words = [word for word in arguments if re.fullmatch("[a-z][a-z-]*", word) and recorded.instance not in word]
    return Point(HELPER, " ".join([program, *words[:1]])) if re.fullmatch(r"\w[\w.+-]*", program) else None
