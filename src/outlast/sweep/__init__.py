"""`outlast sweep`: finding crash and reboot bugs from a profile alone.

A sweep is every story that fits a tool. It knows no fault and no check of its own: those are in `faults` and
`promises`, which contracts use too. It goes in four stages.

1. `references` runs each verb twice with no fault. That shows the verb's `points`, and is the twin of its stories.
2. `planning` puts each fault at each point that it fits, and `order` puts the likeliest stories first.
3. `search` plays them while the budget lasts. A failure counts only once replays have shown the same breach, and the
   same story with no fault has not. The smallest `script` that shows it is written to `found/` as a guard.
4. `report` says what was found, and what was not judged.

Every story is an ordinary manifest, played on a fresh host. A sweep passes only if every story that it planned has
passed and every verb was judged. Failures are grouped by their identities, and never by their messages.
"""

from outlast.sweep.references import NotRecorded
from outlast.sweep.sweeping import SweepOutcome, SweepSettings, sweep

__all__ = ["NotRecorded", "SweepOutcome", "SweepSettings", "sweep"]
