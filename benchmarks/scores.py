"""The labels in each tool's `score.yaml`, which say what its findings are."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import Literal

import yaml
from measuring import HERE
from pydantic import BaseModel, ConfigDict

from outlast.model.sweeps import ReportedFinding

TOOLS = HERE / "tools"
Label = Literal["true", "by design", "false"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=lambda name: name.replace("_", "-"))


class Bug(Strict):
    """One bug is one cure. Several findings may show it."""

    findings: list[str]
    harm: str
    confirmed: str  # This says how it was confirmed apart from Outlast's verdict.

    def among(self, findings: list[ReportedFinding]) -> list[ReportedFinding]:
        return [finding for finding in findings if _is_named(finding, self.findings)]


class Score(Strict):
    """How a tool's profile was drafted, and what its findings are.

    A finding is named by its id or, if the tool's catalogue has it as a known failure, by the id of that scenario.
    """

    title: str
    init: dict[str, str | list[str]] = {}  # These are the flags of `outlast init`. A bundled tool has none.
    built_by_hand: str | None = None  # No registry has this program, so it is swept only if it is on the PATH.
    bugs: list[Bug] = []
    by_design: dict[str, str] = {}
    mistaken: dict[str, str] = {}  # These are false findings.

    def label_of(self, finding: ReportedFinding) -> Label | None:
        if _is_named(finding, self.mistaken):
            return "false"
        if _is_named(finding, self.by_design):
            return "by design"
        return "true" if any(bug.among([finding]) for bug in self.bugs) else None


def _is_named(finding: ReportedFinding, names: Collection[str]) -> bool:
    return any(name in names for name in (finding.id, *finding.cells))


def every_tool() -> list[str]:
    return sorted(path.parent.name for path in TOOLS.glob("*/score.yaml"))


def load(name: str) -> Score:
    return Score.model_validate(yaml.safe_load((TOOLS / name / "score.yaml").read_text()))


def profile_of(name: str) -> Path:
    return TOOLS / name / "tool.yaml" if load(name).init else HERE.parent / "fixtures" / name / "tool.yaml"
