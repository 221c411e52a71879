"""Finding a verb's points in two recordings of it."""

from __future__ import annotations

import bisect
import fnmatch
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from outlast.context import noise
from outlast.context.noise import NAME
from outlast.faults.points import API, HELPER, LOOKUP, Point
from outlast.model.events import Recorded
from outlast.redact import ANY_MASK
from outlast.sweep.subjects import Subjects

# Of the calls that are alike, only the first two and the last become points.
FIRST_FEW = 2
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

# This stands for a Docker id or a secret until the pattern is made, because a `*` would be escaped. No call has it.
ANY_ID = "\0"


@dataclass(frozen=True)
class _Call:
    kind: str
    subject: str  # This is a path or an API call, without the instance's name, HOME or any Docker id.
    ignored: bool = False  # The profile says to ignore this path.


def find_points(first: Recorded, second: Recorded) -> list[Point]:
    """Return the points at which the first recording changed something. What differs in the second is a wildcard."""
    calls = [_parse(line, first) for line in first.calls]
    ours, theirs = _by_kind(calls), _by_kind([_parse(line, second) for line in second.calls])
    points = []
    for index in _most_varied(calls, _unlike_each_other(calls)):
        call = calls[index]
        own, other = ours[call.kind], theirs.get(call.kind, Subjects([]))
        # Fresh hosts hand out the same pids, so both recordings may have a number that a third run has not.
        pattern = noise.mask_pids(noise.generalise(call.subject, other.like(call.subject)), "*").replace(ANY_ID, "*")
        # A call that is no point still counts towards `nth`, because a trap will see it.
        # A later run may not reach what only one of these two did.
        nth = min(bisect.bisect_right(own.places(pattern), index), len(other.places(pattern)))
        lasting = None
        if call.kind == "write":
            # The fix for a write in place is to write another file, so a guard names only the folder.
            in_folder = pattern.rpartition("/")[0] + "/*"
            lasting = Point(call.kind, in_folder, bisect.bisect_right(own.places(in_folder), index))
        if nth:
            points.append(Point(call.kind, pattern, nth, lasting))
    return list(dict.fromkeys(points))


def count_unplanned(recorded: Recorded) -> int:
    """Return how many points `find_points` leaves out because there are too many."""
    return max(len(_unlike_each_other([_parse(line, recorded) for line in recorded.calls])) - MOST_POINTS, 0)


def _by_kind(calls: list[_Call]) -> dict[str, Subjects]:
    placed = defaultdict(list)
    for index, call in enumerate(calls):
        placed[call.kind].append((index, call.subject))
    return {kind: Subjects(subjects) for kind, subjects in placed.items()}


def _most_varied(calls: list[_Call], places: list[int]) -> list[int]:
    """Of too many places, keep the earliest and the latest of each kind and depth, so that a rare call stays."""
    groups = defaultdict(list)
    for index in places:
        groups[calls[index].kind, calls[index].subject.count("/")].append(index)
    from_an_end = {
        index: min(rank, len(group) - 1 - rank) for group in groups.values() for rank, index in enumerate(group)
    }
    return sorted(sorted(places, key=from_an_end.__getitem__)[:MOST_POINTS])


def _unlike_each_other(calls: list[_Call]) -> list[int]:
    """Return the places of the calls to keep. Calls are alike if they differ only in a file's number or stem."""
    alike = defaultdict(list)
    names_in_folder = defaultdict(set)
    for call in calls:
        names_in_folder[posixpath.dirname(call.subject)].add(call.subject)
    for index, call in enumerate(calls):
        folder = posixpath.dirname(call.subject)
        is_crowded = call.kind != API and len(names_in_folder[folder]) > CROWDED
        if not call.ignored:
            alike[call.kind, re.sub(r"\d+", "0", folder if is_crowded else call.subject)].append(index)
    return sorted({index for places in alike.values() for index in (*places[:FIRST_FEW], places[-1])})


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


def _parse(line: str, recorded: Recorded) -> _Call:
    """A recorded call is either an HTTP request, as in `POST /containers/create`, or a file event and its path."""
    line = ANY_MASK.sub(ANY_ID, line)
    kind, _, path = line.partition(" ")
    if kind.isupper():
        return _Call(API, noise.mask_ids(line.replace(recorded.instance, NAME), ANY_ID))
    ignored = any(
        fnmatch.fnmatchcase(path, pattern) or fnmatch.fnmatchcase(path, f"{pattern}/*") for pattern in recorded.ignored
    )
    return _Call(kind, path.replace(recorded.home, "~", 1).replace(recorded.instance, NAME), ignored)
