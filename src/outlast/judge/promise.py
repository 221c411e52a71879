"""What a promise is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from outlast.judge.case import Case
from outlast.model.breaches import Breach
from outlast.model.results import Harm


@dataclass(frozen=True, kw_only=True)
class Promise:
    id: str
    words: str  # This completes "it holds when ...".
    harm: Harm
    applies: Callable[[Case], bool]
    check: Callable[[Case], Iterable[Breach]]
    uses_baseline: bool = True  # It must know what the verb does, unless that is `create` or `destroy`.
    always_uses_baseline: bool = False  # It must know that even of those two.
    needs_an_entry: bool = False  # Once an entry is lost, a breach of this only follows from that.
    # When two verbs have raced on one instance, most promises cannot say what that instance should be like.
    holds_in_a_race: bool = False
    holds_after_other_verbs: bool = True  # Nor can some once other verbs have been run on it before its repair.

    def is_owed_in(self, case: Case) -> bool:
        if case.record.tries_verbs_first and not self.holds_after_other_verbs:
            return False
        return self.applies(case) and (self.holds_in_a_race or not case.trial.rival_verb)
