"""`outlast sweep`: finding crash and reboot bugs from a profile alone.

A sweep is every scenario that fits a tool. It knows no fault and no check of its own: those are in `faults` and
`judge`, which contracts use too. All that it plays goes through one `queue`, from which long-lived workers take the
most urgent thing while the `budget` lasts. Start reading at `exploration`:

1. The `tour` runs each verb on two hosts with no fault. That gives its `traces`, and is the baseline.
   `preconditions` and `histories` add the states in which a verb may take another path.
2. `planning` puts each fault at each of the `classes` of `points` that it fits. The `agenda` leaves out what belongs to
   another shard, and what `memory` has from an earlier sweep. It splits a class whose scenarios have ended differently.
   `order` gives every verb a few scenarios first, and then what `predictions` says should hurt.
3. `search` plays each scenario, on one of the `used_hosts` if it can, and groups failures into `findings`. A finding
   counts only once replays on new hosts have shown it again. The smallest `scripts` that do become its reproducer.
4. `report` says what is new, what is `known` or fixed, and what was not judged.

Every scenario is an ordinary manifest, and its fault is really injected. A prediction only sets the order. A sweep
passes only if every scenario that it planned has passed or met a known finding, and every verb was judged.
"""

from outlast.sweep.sweeping import SweepOutcome, SweepSettings, sweep
from outlast.sweep.tour import NotRecorded

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
