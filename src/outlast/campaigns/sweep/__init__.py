"""`outlast sweep`: finding crash and reboot bugs from a profile alone."""

from outlast.campaigns.sweep.campaign import SweepOutcome, SweepSettings, sweep
from outlast.campaigns.sweep.survey import NotRecorded

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
