"""Adding up the ledgers of several sweeps, and saying how much of a tool they have judged."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from outlast.model.sweeps import LedgerEntry, SweepReport

HOUR_S = 3600


def merged(reports: Iterable[SweepReport], builds: Collection[str | None]) -> dict[str, LedgerEntry]:
    """For each scenario, what was judged on one of these builds, a failure first; or else its latest try."""

    def weight(entry: LedgerEntry) -> tuple[bool, bool, float]:
        is_judged = entry.is_judged_on(*builds)
        return is_judged, is_judged and entry.finding is not None, entry.played_at or 0

    entries: dict[str, LedgerEntry] = {}
    for entry in (entry for report in reports for entry in report.ledger):
        other = entries.get(entry.story, entry)
        planned_at = min(entry.planned_at, other.planned_at)
        entries[entry.story] = max(entry, other, key=weight).model_copy(update={"planned_at": planned_at})
    return entries


def by_build(reports: Iterable[SweepReport]) -> list[list[SweepReport]]:
    """Put together the reports that are known to be of one build. The group with the oldest sweep comes first."""
    groups: list[list[SweepReport]] = []
    for report in sorted(reports, key=lambda report: report.start):
        fitting = next((group for group in groups if all(_are_of_one_build(report, each) for each in group)), None)
        if fitting:
            fitting.append(report.with_build_named(fitting[0].build or ""))
        else:
            groups.append([report])
    return groups


def _are_of_one_build(one: SweepReport, other: SweepReport) -> bool:
    return bool(one.identity and other.identity and one.identity.agrees_with(other.identity))


def _part_swept_by(report: SweepReport) -> str:
    """It is empty for a sweep of the whole tool."""
    return " with ".join(filter(None, [report.verb, ", ".join(report.only_faults)]))


class Coverage(NamedTuple):
    judged: int
    total: int
    longest_wait_s: float | None  # A scenario that is not judged on this build has waited this long for a try.
    unrecorded: list[str]  # The scenarios of these verbs are not even counted.
    parts: list[str]  # If there are any, only these parts of the tool were swept.

    @classmethod
    def of(cls, reports: list[SweepReport]) -> Coverage:
        """The reports are of one tool and one build, such as the shards of a sweep."""
        builds = {report.build for report in reports}
        entries = merged(reports, builds).values()
        waiting = [entry.waiting_since for entry in entries if not entry.is_judged_on(*builds)]
        wait_s = max(max(report.start for report in reports) - min(waiting), 0) if waiting else None
        whole = [report for report in reports if not _part_swept_by(report)]
        widest = whole or reports
        unrecorded = [verb for verb in widest[0].unrecorded if all(verb in each.unrecorded for each in widest)]
        parts = [] if whole else list(dict.fromkeys(map(_part_swept_by, reports)))
        return cls(len(entries) - len(waiting), len(entries), wait_s, unrecorded, parts)

    def __str__(self) -> str:
        words = f"{self.judged} of {self.total} scenarios are judged on this build"
        if self.parts:
            parts = "; ".join(self.parts)
            words = f"only a part was swept ({parts}), and {self.judged} of its {self.total} scenarios are judged"
        if self.unrecorded:
            words += f", not counting those of {', '.join(self.unrecorded)}"
        if self.longest_wait_s is None:
            return words
        hours = self.longest_wait_s / HOUR_S
        wait = f"{hours / 24:.0f} days" if hours >= 48 else f"{hours:.0f} hours" if hours >= 2 else "under 2 hours"
        return f"{words}; the oldest of the others has waited {wait}"
