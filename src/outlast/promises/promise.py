"""What a promise is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from outlast.model.results import Harm
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.story import Story


@dataclass(frozen=True, kw_only=True)
class Promise:
    id: str
    rank: int
    words: str  # This completes "it holds when ...".
    harm: Harm
    applies: Callable[[Story], bool]
    check: Callable[[Story, Aftermath], Iterable[Finding]]
    uses_twin: bool = True  # It must know what the verb does, unless that is `create` or `destroy`.
    always_uses_twin: bool = False  # It must know that even of those two.
    is_about_the_verb: bool = False  # The same breach in the story of another verb is another bug.
    needs_its_instance: bool = True  # Once the instance's entry is lost, a breach of this says nothing new.
    # When two verbs have raced on one instance, most promises cannot say what that instance should be like.
    holds_in_a_contest: bool = False

    def is_owed_in(self, story: Story) -> bool:
        return self.applies(story) and (self.holds_in_a_contest or not story.plot.contesting_verb)
