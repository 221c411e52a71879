"""Finding a verb's points in two recordings of it."""

from __future__ import annotations

import bisect
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection

from outlast.context import file_names
from outlast.faults.points import API, HELPER, LOOKUP, Point
from outlast.judge import noise
from outlast.judge.noise import NAME
from outlast.model.events import Recorded
from outlast.redact import ANY_MASK
from outlast.sweep.subjects import Subjects
from outlast.sweep.traces import ANY_ID, Call, Trace

FIRST_FEW = 2  # Of the calls that are alike, this many and the last stand for the rest, and are tried before them.
CROWDED = 8  # If more files than this change in one folder, they count as alike.
# No budget reaches more points of one verb than this. The limit keeps planning linear in the number of calls.
MOST_POINTS = 250
# No tool is expected to doubt these. Docker's client is left out because its faults are those of the API.
TRUSTED_PROGRAMS = re.compile(
    r"(ba|da|z|busybox)?sh|busybox|python[\d.]*|node(js)?|perl|ruby|env|sudo|docker(-compose|-cred.*)?|\[|test|true|false"
    r"|[gm]?awk|basename|cat|chmod|chown|cmp|cp|cut|date|dd|diff|dirname|echo|expr|find|flock|getent|[ef]?grep|head"
    r"|hostname|id|install|jq|kill|ln|ls|mkdir|mktemp|mv|nohup|od|printenv|printf|readlink|realpath|rm|rmdir|sed|seq"
    r"|setsid|sha\d+sum|md5sum|sleep|sort|stat|sync|tail|tee|timeout|touch|tr|uname|uniq|wc|which|whoami|xargs|yq"
)


def find_points(first: Trace, second: Trace) -> list[Point]:
    """Return the points at which the first trace changed something. What differs in the second is a wildcard."""
    ours, theirs = _by_kind(first), _by_kind(second)
    representatives, rest = _worth_trying(first)
    chosen = _most_varied(representatives)
    chosen += _spread(rest, MOST_POINTS - len(chosen))
    stands_for_others = set(representatives)
    points = []
    for call in sorted(chosen, key=lambda call: call.place):
        own, other = ours[call.kind, call.in_daemon], theirs.get((call.kind, call.in_daemon), Subjects([]))
        # Fresh hosts hand out the same pids, so both recordings may have a number that a third run has not.
        pattern = noise.mask_pids(noise.generalise(call.subject, other.like(call.subject)), "*").replace(ANY_ID, "*")
        # A call that is no point still counts towards `nth`, because a trap will see it.
        # A later run may not reach what only one of these two did.
        nth = min(bisect.bisect_right(own.places(pattern), call.place), len(other.places(pattern)))
        lasting = None
        if call.kind == "write":
            # The fix for a write in place is to write another file, so a guard names only the folder.
            in_folder = pattern.rpartition("/")[0] + "/*"
            nth_in_folder = bisect.bisect_right(own.places(in_folder), call.place)
            lasting = Point(call.kind, in_folder, nth_in_folder, call.in_daemon)
        if nth:
            points.append(
                Point(call.kind, pattern, nth, call.in_daemon, lasting, call.place, call in stands_for_others)
            )
    return list(dict.fromkeys(points))


def count_unplanned(trace: Trace) -> int:
    """Return how many points `find_points` leaves out because there are too many."""
    return max(sum(map(len, _worth_trying(trace))) - MOST_POINTS, 0)


def _by_kind(trace: Trace) -> dict[tuple[str, bool], Subjects]:
    placed: dict[tuple[str, bool], list[tuple[int, str]]] = defaultdict(list)
    for call in trace.calls:
        placed[call.kind, call.in_daemon] += [(call.place, subject) for subject in call.subjects]
    return {kind: Subjects(subjects) for kind, subjects in placed.items()}


def _worth_trying(trace: Trace) -> tuple[list[Call], list[Call]]:
    """Return the representatives of each group of like calls, and the rest.

    Half a draft or half a log is as good as any other half, so there the representatives are all that is tried.
    """
    representatives: list[Call] = []
    rest: list[Call] = []
    for group in _groups(trace):
        representatives += dict.fromkeys([*group[:FIRST_FEW], group[-1]])
        rest += [
            call for call in group[FIRST_FEW:-1] if not (trace.is_on_a_draft(call) or file_names.is_log(call.subject))
        ]
    return representatives, rest


def _groups(trace: Trace) -> list[list[Call]]:
    """The calls of one program are alike if they differ only in a file's number or, in a crowd, in its name."""
    calls = [call for call in trace.calls if call.is_worth_a_fault]
    names_in_folder = defaultdict(set)
    for call in calls:
        names_in_folder[posixpath.dirname(call.subject)].add(call.subject)
    alike = defaultdict(list)
    for call in calls:
        folder = posixpath.dirname(call.subject)
        is_crowded = call.kind != API and len(names_in_folder[folder]) > CROWDED
        shape = re.sub(r"\d+", "0", folder if is_crowded else call.subject)
        alike[call.kind, call.program, call.in_daemon, shape].append(call)
    return list(alike.values())


def _most_varied(calls: list[Call]) -> list[Call]:
    """Of too many calls, keep the earliest and the latest of each kind and depth, so that a rare one stays."""
    groups = defaultdict(list)
    for call in sorted(calls, key=lambda call: call.place):
        groups[call.kind, call.subject.count("/")].append(call)
    from_an_end = {
        call: min(rank, len(group) - 1 - rank) for group in groups.values() for rank, call in enumerate(group)
    }
    return sorted(calls, key=from_an_end.__getitem__)[:MOST_POINTS]


def _spread(calls: list[Call], most: int) -> list[Call]:
    return calls if len(calls) <= most else [calls[number * len(calls) // most] for number in range(most)]


def find_questions(first: Recorded, second: Recorded, own: Collection[str], helpers: Collection[str]) -> list[Point]:
    """Return the lookups and helpers that both recordings have. `own` has the names of the tool's own programs."""
    in_first, in_second = (
        [point for line in recorded.lookups if (point := _question(line, recorded, own, helpers))]
        for recorded in (first, second)
    )
    in_both = set(in_first) & set(in_second)
    return [point for point in dict.fromkeys(in_first) if point in in_both]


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
