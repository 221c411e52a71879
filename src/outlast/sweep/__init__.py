"""`outlast sweep`: finding crash and reboot bugs from a profile alone.

A sweep is every story that fits a tool. It knows no fault and no check of its own: those are in `faults` and
`judge`, which contracts use too. All that it plays goes through one `queue`, from which long-lived workers take the
most urgent thing while the `budget` lasts. `exploration` says what leads to what:

1. `references` runs each verb twice with no fault. That gives its `traces`, and is the baseline of its stories.
   `occasions` and `histories` do the same for the states in which a verb may go another way.
2. `planning` puts each fault at each of the trace's `points` that it fits. The `agenda` leaves out what belongs to
   another shard, and what `memory` has from an earlier sweep. `order` puts first what `predictions` says should hurt.
3. `search` takes in the results, and groups failures by the ids of their `findings`. One counts only once replays have
   shown it again. The smallest `scripts` that show it become its guard.
4. `report` says what is new, what is `known` or fixed, and what was not judged.

Every story is an ordinary manifest, and its fault is really injected on a fresh host. A prediction only sets the order.
A story that leaves a state which has passed is not judged again, and `sharing` audits that. A sweep passes only if
every story that it planned has passed, shared a pass or met a known finding, and every verb was judged.
"""

from outlast.sweep.references import NotRecorded
from outlast.sweep.sweeping import SweepOutcome, SweepSettings, sweep

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
