"""`outlast sweep`: finding crash and reboot bugs from a profile alone.

A sweep is every story that fits a tool. It knows no fault and no check of its own: those are in `faults` and
`promises`, which contracts use too. All that it plays goes through one `queue`, from which long-lived workers take the
most urgent thing while the `budget` lasts. `exploration` says what leads to what:

1. `references` runs each verb twice with no fault. That gives its `traces`, and is the twin of its stories.
2. `planning` puts each fault at each of the trace's `points` that it fits. `order` puts first what `predictions` says
   should hurt, and then whatever is new.
3. `search` takes in the results. A failure counts only once replays have shown the same breach, and the same story with
   no fault has not. The smallest `script` that shows it is written to `found/` as a guard.
4. `report` says what was found, and what was not judged.

Every story is an ordinary manifest, and its fault is really injected on a fresh host. A prediction only sets the order.
A story that leaves a state which has passed is not judged again, and `sharing` audits that. A sweep passes only if
every story that it planned has passed or shared a pass, and every verb was judged. Failures are grouped by their
identities, and never by their messages.
"""

from outlast.sweep.references import NotRecorded
from outlast.sweep.sweeping import SweepOutcome, SweepSettings, sweep

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
