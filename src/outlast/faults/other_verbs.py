"""After a fault in a verb, its user goes on with other verbs, and does not repair the instance first."""

from __future__ import annotations

from outlast.faults.fault import EarlyVerbsFault

FAULTS = (
    EarlyVerbsFault(
        name="kill-then-verbs",
        words="and other verbs were run before it was run again",
        rank=3,
        marks={"before-repair"},
        first_faults=("kill", "kill-writer"),
    ),
    EarlyVerbsFault(
        name="cut-then-verbs",
        words="and other verbs were run before `start`",
        rank=12,
        marks={"before-repair"},
        first_faults=("power-cut",),
    ),
    EarlyVerbsFault(
        name="kill-then-destroy",
        words="and `destroy` was the next verb",
        rank=14,
        marks={"before-repair"},
        first_faults=("kill", "kill-writer"),
        only_destroys=True,
    ),
)
