"""The order in which stories are tried, so that a short budget is spent on the likeliest."""

from __future__ import annotations

import fnmatch
from collections import defaultdict

from outlast import faults
from outlast.faults.fault import VerbFault
from outlast.faults.points import API, END, HELPER, Point, is_in_a_file
from outlast.files.profile import Profile
from outlast.sweep.planned import PlannedStory

LAST_RANK = faults.ALL[-1].rank + 1
# No other story covers what these do. They are in the order in which they are tried.
OWN_CONTRACTS = (
    "destroy-leaves-nothing",
    "status-tells-the-truth",
    "status-changes-nothing",
    "status-with-engine-down",
    "concurrent-creates",
    "corrupt-registry",
    "full-disk",
)
FIRST, SECOND, REST = 0, 1, 2


def in_order(stories: list[PlannedStory], profile: Profile) -> list[list[PlannedStory]]:
    """Return three lists: one of each fault for each verb, the cuts around the registry, and the rest."""
    registry = profile.file.registry.file if profile.file.registry else None
    groups: dict[tuple[str, str], list[PlannedStory]] = defaultdict(list)
    for story in stories:
        groups[story.row, story.name].append(story)
    ranked = []
    for group_number, group in enumerate(groups.values()):
        if group[0].point:
            group.sort(key=lambda story: _unlikeliness(story, registry))
        for place, story in enumerate(group):
            ranked.append(((*_tier_and_rank(story, place, registry), group_number), story))
    ranked.sort(key=lambda pair: pair[0])
    return [[story for key, story in ranked if key[0] == tier] for tier in (FIRST, SECOND, REST)]


def _tier_and_rank(story: PlannedStory, place: int, registry: str | None) -> tuple[int, int]:
    fault, point = story.fault, story.point
    if fault is None:
        return (FIRST, 8 + 3 * OWN_CONTRACTS.index(story.name)) if story.name in OWN_CONTRACTS else (SECOND, LAST_RANK)
    if place == 0:
        return FIRST, fault.rank
    assert point and isinstance(fault, VerbFault)
    if (fault.aims_at_the_registry and _is_near(point, registry)) or fault.deceives:
        return SECOND, fault.rank
    # Each fault gets its second point before any gets its third.
    return REST, place * LAST_RANK + fault.rank


def _unlikeliness(story: PlannedStory, registry: str | None) -> tuple[int, int]:
    """A cut is worst when all is written. Any other fault is worst when the verb has done part of its work."""
    point = story.point
    assert point and isinstance(story.fault, VerbFault)
    if point.kind == HELPER:
        return 0, story.number  # A verb reads before it writes, and it is a wrong answer that does the harm.
    makes_a_container = point.kind == API and point.pattern.endswith("/containers/create")
    writes_in_place = point.kind == "write" and point.pattern == registry
    # A rival and a reused pid do most harm while the verb holds the registry's lock.
    if story.fault.rival or story.fault.reuses_pids:
        preferences = [writes_in_place, _is_near(point, registry), makes_a_container]
    else:
        preferences = [point.kind == END, writes_in_place, makes_a_container, _is_near(point, registry)]
    preferences += [point.kind == API, True]
    # Of equals, the later point has more behind it.
    return preferences.index(True), -story.number


def _is_near(point: Point, registry: str | None) -> bool:
    """This covers the registry itself, and a draft of it with a longer name."""
    if not registry or not is_in_a_file(point):
        return False
    folder, _, name = registry.rpartition("/")
    return fnmatch.fnmatchcase(point.pattern, f"{folder}/*{name}*")
