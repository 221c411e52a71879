"""What a sweep takes over from those that it resumes, and which part of the work is its shard's."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from outlast.ci import gathering
from outlast.errors import Invalid
from outlast.model import coverage
from outlast.model.sweeps import LedgerEntry, ReportedFinding, SweepReport


class Shard(NamedTuple):
    number: int = 1
    of: int = 1

    @classmethod
    def parse(cls, written: str | None) -> Shard:
        found = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", written or "1/1")
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise Invalid(f"--shard is '{written}'; write which of how many, as in 2/4")
        return cls(int(found[1]), int(found[2]))

    def owns(self, key: str) -> bool:
        """This depends on the key alone, so the shards agree however far each has come with its planning."""
        return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) % self.of == self.number - 1


def load(places: Sequence[str], reports: Path, tool: str) -> list[SweepReport]:
    """Each place is a run's id, its folder, or a folder of runs. The oldest sweep comes first."""
    found: dict[str, SweepReport] = {}
    for place in places:
        sweeps = gathering.sweeps_in(Path(place) if Path(place).exists() else reports / place)
        own = [report for report in sweeps if report.tool == tool]
        if not own:
            others = f", but only of {sweeps[0].tool}" if sweeps else ""
            raise Invalid(f"--resume: there is no sweep of {tool} at {place}{others}")
        found |= {report.run: report for report in own}
    return sorted(found.values(), key=lambda report: report.start)


@dataclass(frozen=True)
class Memory:
    build: str
    sweeps: Sequence[SweepReport]
    entries: dict[str, LedgerEntry]
    standing: list[ReportedFinding]  # These were confirmed on this build. One id may come several times.
    to_try_again: dict[str, ReportedFinding]  # These have reproducers from another build.
    first_seen: dict[str, float]
    dropped: list[str]

    @classmethod
    def of(cls, sweeps: Sequence[SweepReport], build: str) -> Memory:
        same = [report for report in sweeps if report.build == build]
        standing = [each for report in same for each in report.causes if each.status in ("new", "known") and each.id]
        to_try_again: dict[str, ReportedFinding] = {}
        first_seen: dict[str, float] = {}
        for report in sweeps:
            for finding in report.fixed:
                if finding.id in to_try_again and first_seen[finding.id] < report.start:
                    del to_try_again[finding.id], first_seen[finding.id]
            for finding in report.causes:
                first_seen[finding.id] = min(first_seen.get(finding.id, finding.first_seen), finding.first_seen)
                if finding.parts:
                    earlier = to_try_again.get(finding.id, finding)
                    parts = [*earlier.parts, *(part for part in finding.parts if part not in earlier.parts)]
                    to_try_again[finding.id] = finding.model_copy(update={"parts": parts})
        for finding in standing:
            to_try_again.pop(finding.id, None)
        dropped = list(dict.fromkeys(words for report in same for words in report.dropped))
        return cls(build, sweeps, coverage.merged(sweeps, [build]), standing, to_try_again, first_seen, dropped)

    def result_of(self, key: str, accepted: Sequence[str]) -> LedgerEntry | None:
        """Its result on this build, if that still counts. A failure must have a reproducer, or have been accepted."""
        entry = self.entries.get(key)
        if entry is None or not entry.is_judged_on(self.build):
            return None
        is_guarded = any(finding.id == entry.finding and finding.parts for finding in self.standing)
        return entry if entry.finding is None or is_guarded or entry.finding in accepted else None
