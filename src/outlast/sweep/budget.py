"""Dividing a sweep's time, so that a failure which is seen can still be replayed.

A replay takes about as long as the story that it repeats. So a story may use half of the time that is left when it
starts, and is given up after that.
"""

from __future__ import annotations

import time
from collections import deque

from outlast.context.vocabulary.health import START_LIMIT_S

# Removing the last hosts and writing the reports takes about this much of the budget.
WRAP_UP_S = 3.0
WRAP_UP_SHARE = 0.02
SHORTEST_STORY_S = 1.0
STORIES_REMEMBERED = 20
INQUIRY_SHARE = 1 / 5  # For no more than this share of the budget is any inquiry under way.
SHORTEST_INQUIRY_S = 3.0


class Budget:
    def __init__(self, seconds: float) -> None:
        self._ends_at = time.time() + seconds - min(WRAP_UP_S + WRAP_UP_SHARE * seconds, seconds / 4)
        self._durations: deque[float] = deque(maxlen=STORIES_REMEMBERED)
        self.is_only_for_replays = False
        self._inquiry_share_s = seconds * INQUIRY_SHARE
        self._inquiries = 0  # This many are under way.
        self._inquiries_took_s = 0.0
        self._inquiries_began = 0.0

    @property
    def seconds_left(self) -> float:
        return max(self._ends_at - time.time(), 0)

    @property
    def has_time_for_a_story(self) -> bool:
        if self.is_only_for_replays:
            return False
        return self.seconds_left > 2 * max(min(self._durations, default=0), SHORTEST_STORY_S)

    @property
    def has_time_for_a_replay(self) -> bool:
        return self.seconds_left > SHORTEST_STORY_S

    @property
    def has_time_to_spare(self) -> bool:
        """Whether a replay that waits longer than its story did, or that shows nothing, can still be made up for."""
        return self.seconds_left > 2 * (max(self._durations, default=0) + START_LIMIT_S)

    @property
    def seconds_for_an_inquiry(self) -> float:
        spent_s = self._inquiries_took_s + (time.time() - self._inquiries_began if self._inquiries else 0)
        left_s = min(self._inquiry_share_s - spent_s, self.seconds_left)
        return left_s if left_s >= SHORTEST_INQUIRY_S else 0

    def begin_an_inquiry(self) -> float:
        """Return the time of day by which it has to end."""
        seconds = self.seconds_for_an_inquiry
        if not self._inquiries:
            self._inquiries_began = time.time()
        self._inquiries += 1
        return time.time() + seconds

    def end_an_inquiry(self) -> None:
        self._inquiries -= 1
        if not self._inquiries:
            self._inquiries_took_s += time.time() - self._inquiries_began

    def deadline(self, is_a_replay: bool) -> float:
        return self._ends_at if is_a_replay else self._ends_at - self.seconds_left / 2

    def note(self, duration_s: float) -> None:
        self._durations.append(duration_s)
