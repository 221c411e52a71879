"""The reproducers under `found/`. A finding has one, with a scenario for each fault and each verb that has shown it.

So a reproducer is green only when the bug is fixed for all of them, and not when half of a fix is in.
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from outlast.judge.noise import NAME
from outlast.model.sweeps import FOUND_FOLDER, ReportedFinding, ReproducerPart
from outlast.reports import atomic
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.scripts import AnyScript, Phase, WrittenScript, to_yaml


class Reproducers:
    def __init__(self, run_folder: Path) -> None:
        self._folder = run_folder / FOUND_FOLDER
        self.parts: defaultdict[str, list[ReproducerPart]] = defaultdict(list)  # This is by the finding's id.

    def covers(self, finding: str, row: str, fault: str) -> bool:
        parts = self.parts[finding]
        return any(part.row == row for part in parts) and any(part.fault == fault for part in parts)

    def add(self, finding: ReportedFinding, parts: list[ReproducerPart]) -> Path:
        """A part takes the place of one for the same verb and fault."""
        kept = self.parts[finding.id]
        for part in parts:
            same = [place for place, other in enumerate(kept) if (other.row, other.fault) == (part.row, part.fault)]
            if same:
                kept[same[0]] = part
            elif not self.covers(finding.id, part.row, part.fault):
                kept.append(part)
        return self.write(finding)

    def remove(self, finding: str) -> None:
        self.parts.pop(finding, None)
        (self._folder / f"{finding}.yaml").unlink(missing_ok=True)

    def write(self, finding: ReportedFinding) -> Path:
        kept = self.parts[finding.id]
        script = script_of(finding.id, kept)
        comment = f"Found by `outlast sweep`.\n{finding.sentence}\n{finding.opening}"
        path = self._folder / f"{finding.id}.yaml"
        self._folder.mkdir(exist_ok=True)
        atomic.write({path: to_yaml({"title": kept[0].title, **script.keys}, script.phases(), comment)})
        return path


def part_of(scenario: PlannedScenario, script: AnyScript) -> ReproducerPart:
    phases = [phase.as_written() for phase in script.phases()]
    title = scenario.title.replace(NAME, "NAME")
    return ReproducerPart(row=scenario.row, fault=scenario.kind, title=title, keys=dict(script.keys), phases=phases)


def script_of(finding: str, parts: list[ReproducerPart]) -> WrittenScript:
    """`vars` and `contract` hold for a whole manifest, and `needs` for one scenario."""
    first, *others = parts
    shared = {key: value for part in parts for key, value in part.keys.items() if key != "needs"}
    also = [{"title": part.title, **_needs(part), "phases": part.phases} for part in others]
    keys = {"finding": finding, **shared, **_needs(first), **({"also": also} if also else {})}
    return WrittenScript([Phase(**phase) for phase in first.phases], keys)


def _needs(part: ReproducerPart) -> dict[str, object]:
    return {"needs": part.keys["needs"]} if "needs" in part.keys else {}
