"""Dividing a sweep's time, so that a failure which is seen can still be replayed.

A replay takes about as long as the scenario that it repeats. So a scenario may use half of the time that is left when
it starts, and is given up after that.
"""

from __future__ import annotations

import time
from collections import deque

from outlast.context.vocabulary.health import START_LIMIT_S

# Removing the last hosts and writing the reports takes about this much of the budget.
WRAP_UP_S = 3.0
WRAP_UP_SHARE = 0.02
SHORTEST_SCENARIO_S = 1.0
SCENARIOS_REMEMBERED = 20
CAUSE_SEARCH_SHARE = 1 / 5  # The causes of new failures get this share of the budget, and so do known ones.
SHORTEST_CAUSE_SEARCH_S = 3.0


class Budget:
    def __init__(self, seconds: float) -> None:
        self._ends_at = time.time() + seconds - min(WRAP_UP_S + WRAP_UP_SHARE * seconds, seconds / 4)
        self._durations: deque[float] = deque(maxlen=SCENARIOS_REMEMBERED)
        self.is_only_for_replays = False
        # The catalogue's known failures are played first, and would leave no time for the causes of new ones.
        self.for_new_causes = TimeForCauses(seconds * CAUSE_SEARCH_SHARE, self)
        self.for_known_causes = TimeForCauses(seconds * CAUSE_SEARCH_SHARE, self)

    @property
    def seconds_left(self) -> float:
        return max(self._ends_at - time.time(), 0)

    @property
    def has_time_for_a_scenario(self) -> bool:
        if self.is_only_for_replays:
            return False
        return self.seconds_left > 2 * max(min(self._durations, default=0), SHORTEST_SCENARIO_S)

    @property
    def has_time_for_a_replay(self) -> bool:
        return self.seconds_left > SHORTEST_SCENARIO_S

    @property
    def has_time_to_spare(self) -> bool:
        """Whether a replay that waits longer than its scenario did, or that shows nothing, can still be made up for."""
        return self.seconds_left > 2 * (max(self._durations, default=0) + START_LIMIT_S)

    def deadline(self, is_a_replay: bool) -> float:
        return self._ends_at if is_a_replay else self._ends_at - self.seconds_left / 2

    def note(self, duration_s: float) -> None:
        self._durations.append(duration_s)


class TimeForCauses:
    """A share of the budget, which runs down while any of its cause searches is under way."""

    def __init__(self, seconds: float, budget: Budget) -> None:
        self._share_s = seconds
        self._budget = budget
        self._under_way = 0
        self._spent_s = 0.0
        self._began = 0.0

    @property
    def seconds_left(self) -> float:
        spent_s = self._spent_s + (time.time() - self._began if self._under_way else 0)
        left_s = min(self._share_s - spent_s, self._budget.seconds_left)
        return left_s if left_s >= SHORTEST_CAUSE_SEARCH_S else 0

    def begin_a_search(self) -> float:
        """Return how many seconds it may take."""
        seconds = self.seconds_left
        if not self._under_way:
            self._began = time.time()
        self._under_way += 1
        return seconds

    def end_a_search(self) -> None:
        self._under_way -= 1
        if not self._under_way:
            self._spent_s += time.time() - self._began
