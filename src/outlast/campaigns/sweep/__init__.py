"""Finding crash bugs from a profile alone: record a verb, inject a fault at each point, and replay what fails."""

from outlast.campaigns.sweep.campaign import NotRecorded, SweepOutcome, SweepSettings, sweep

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
