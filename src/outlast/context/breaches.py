"""The error with which a probe hands the judge's breaches to the player."""

from __future__ import annotations

from outlast.errors import Inconclusive
from outlast.model.breaches import Breach
from outlast.model.trials import Trial


class Breached(Inconclusive):
    """Some promises are broken or in question. The player makes a problem of each, with a verdict of its own."""

    def __init__(self, found: list[Breach], trial: Trial | None = None) -> None:
        """A probe that only compares two looks has no trial."""
        super().__init__(found[0].message)
        self.found = found
        self.trial = trial
