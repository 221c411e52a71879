"""`outlast sweep`: finding crash and reboot bugs from a profile alone."""

from outlast.sweep.campaign import SweepOutcome, SweepSettings, sweep
from outlast.sweep.survey import NotRecorded

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
