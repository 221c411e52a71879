"""Letting stories that leave one state share its verdict, and auditing that. See `outlast.promises.states`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from outlast.model.results import Result
from outlast.sweep.planned import PlannedStory

AUDIT_EVERY = 10  # The first story that shares a pass, and one in this many after it, is then played in full.


@dataclass
class Sharing:
    """Only a pass is shared. Once one state has had two verdicts, no shared pass counts any longer."""

    note_judged: Callable[[str, Result], None]
    is_on: bool = True
    why_off: str | None = None
    audits: int = 0
    _shared: list[PlannedStory] = field(default_factory=list)
    _has_passed: dict[str, bool] = field(default_factory=dict)  # This is by the state.

    def may_share(self, story: PlannedStory) -> bool:
        return self.is_on and story.point is not None and not story.is_audited

    def take_in(self, story: PlannedStory) -> list[PlannedStory]:
        """Return the stories that have to be played again, in full."""
        result = story.result
        assert result
        if story.status == "shared":
            return self._take_in_shared(story)
        has_passed = story.status == "passed"
        if not (has_passed or story.finding or story.has_a_question) or not self.is_on:
            return []
        if story.is_audited:
            self.audits += 1
            return [] if has_passed else self._switch_off(story)
        if result.state is None:
            return []
        if has_passed and result.state not in self._has_passed:
            self.note_judged(result.state, result)
        return [] if self._has_passed.setdefault(result.state, has_passed) == has_passed else self._switch_off(story)

    def _take_in_shared(self, story: PlannedStory) -> list[PlannedStory]:
        story.is_audited = not self.is_on or len(self._shared) % AUDIT_EVERY == 0
        self._shared.append(story)
        return [story] if story.is_audited else []

    def _switch_off(self, story: PlannedStory) -> list[PlannedStory]:
        self.is_on = False
        self.why_off = f"{story.title} did not end like another scenario that seemed to leave the same state"
        return [other for other in self._shared if other.status == "shared"]
