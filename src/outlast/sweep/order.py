"""The order in which cells are tried, so that a short budget is spent on the likeliest."""

from __future__ import annotations

import fnmatch
from collections import defaultdict

from outlast.files.profile import Profile
from outlast.sweep.cells import BETWEEN, CONTRACTS, Cell
from outlast.sweep.faults import FAULTS
from outlast.sweep.points import API, END, HELPER, Point

FAULT_RANKS = {fault.name: 2 * rank for rank, fault in enumerate(FAULTS)}
CUTS = ("power-cut", "kill", "disk-full", "race")
# No other story covers what these do. They are in the order in which they are tried.
OWN_CONTRACTS = (
    "survives-power-cut",  # No other cut looks at the data in volumes.
    "destroy-leaves-nothing",
    "status-tells-the-truth",
    "status-changes-nothing",
    "status-with-engine-down",
    "concurrent-creates",
    "corrupt-registry",
    "full-disk",
)
FIRST, SECOND, REST = 0, 1, 2


def in_order(cells: list[Cell], profile: Profile) -> list[list[Cell]]:
    """Return three lists: one of each fault for each verb, the cuts around the registry, and the rest."""
    registry = profile.file.registry.file if profile.file.registry else None
    groups: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in cells:
        groups[cell.row, cell.fault if cell.point else ""].append(cell)
    ranked = []
    for row_number, group in enumerate(groups.values()):
        if group[0].point:
            group.sort(key=lambda cell: _unlikeliness(cell, registry))
        for place, cell in enumerate(group):
            tier, rank = _tier_and_rank(cell, place, registry)
            ranked.append(((tier, rank, row_number), cell))
    ranked.sort(key=lambda pair: pair[0])
    return [[cell for key, cell in ranked if key[0] == tier] for tier in (FIRST, SECOND, REST)]


def _tier_and_rank(cell: Cell, place: int, registry: str | None) -> tuple[int, int]:
    if cell.row == BETWEEN:
        return FIRST, 1 + 2 * place
    if cell.row == CONTRACTS:
        is_own = cell.fault in OWN_CONTRACTS
        return (FIRST, 5 + 3 * OWN_CONTRACTS.index(cell.fault)) if is_own else (SECOND, 2 * len(FAULTS))
    assert cell.point
    rank = FAULT_RANKS[cell.fault]
    if place == 0:
        return FIRST, rank
    if (cell.fault in CUTS and _is_near(cell.point, registry)) or cell.fault == "helper-junk":
        return SECOND, rank
    # Each fault gets its second point before any gets its third.
    return REST, place * 2 * len(FAULTS) + rank


def _unlikeliness(cell: Cell, registry: str | None) -> tuple[int, int]:
    """A cut is worst when all is written. Any other fault is worst when the verb has done part of its work."""
    point = cell.point
    assert point
    if point.kind == HELPER:
        return 0, cell.number  # A verb reads before it writes, and it is a wrong answer that does the harm.
    makes_a_container = point.kind == API and point.pattern.endswith("/containers/create")
    writes_in_place = point.kind == "write" and point.pattern == registry
    if cell.fault in ("race", "kill-reuse-pids", "disk-full"):
        preferences = [writes_in_place, _is_near(point, registry), makes_a_container]
    else:
        preferences = [point.kind == END, writes_in_place, makes_a_container, _is_near(point, registry)]
    preferences += [point.kind == API, True]
    # Of equals, the later point has more behind it.
    return preferences.index(True), -cell.number


def _is_near(point: Point, registry: str | None) -> bool:
    """This covers the registry itself, and a draft of it with a longer name."""
    if not registry or not point.is_in_a_file:
        return False
    folder, _, name = registry.rpartition("/")
    return fnmatch.fnmatchcase(point.pattern, f"{folder}/*{name}*")
