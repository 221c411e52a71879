"""Finding a story's set-up, verb and fault among the steps of a manifest. No host is needed for that."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from outlast import faults
from outlast.faults.fault import Fault, does_harm
from outlast.model.instructions import VERB_ID, Instruction

VERB_STEPS = ("tool", "record", "race")
RECOVERING_VERBS = ("status", "start")  # After a fault, these are a person's first tries, and not the story's verb.
CALL_KEYS = ("verb", "name", "args", "env", "stdin", "cwd", "sudo", "tty", "build", "timeout")


@dataclass(frozen=True)
class Plot:
    steps: list[Instruction]  # These are all the steps so far.
    start: int  # The steps before this one are the set-up.
    verb_place: int | None
    fault: Fault | None
    # A fault came in one phase, and another struck the `status` or `start` of a later one. Then the story has no verb.
    strikes_a_recovery: bool = False

    @classmethod
    def of(cls, phases: Mapping[str, Sequence[Instruction]], since: str | None) -> Plot:
        """The story is in the phases after `since`, or else in the last phase that has any steps."""
        names = list(phases)
        with_steps = [name for name in names if phases[name]] or names
        first_phase = names.index(since) + 1 if since else names.index(with_steps[-1])
        steps = [step for name in names for step in phases[name]]
        own = range(sum(len(phases[name]) for name in names[:first_phase]), len(steps))

        runs = [place for place in own if steps[place].name in VERB_STEPS and "verb" in steps[place].options]
        harmful = [place for place in own if does_harm(steps[place])]
        last_phase = len(steps) - len(phases[with_steps[-1]])
        is_a_sequel = any(place < last_phase for place in harmful)
        recovering = [
            place
            for place in runs
            if is_a_sequel and place >= last_phase and steps[place].options["verb"] in RECOVERING_VERBS
        ]
        runs = [place for place in runs if place not in recovering]
        named = [place for place in runs if steps[place].options.get("id") == VERB_ID]
        likely = [
            place for place in runs if steps[place].options["verb"] not in RECOVERING_VERBS or does_harm(steps[place])
        ]
        verbs = (named or likely)[-1:]
        start = min([*verbs, *harmful], default=len(steps))
        strikes_a_recovery = any(place >= recovering[0] for place in harmful) if recovering else False
        return cls(steps, start, verbs[0] if verbs else None, faults.recognise(steps[own.start :]), strikes_a_recovery)

    @property
    def verb(self) -> str | None:
        return None if self.verb_place is None else str(self.steps[self.verb_place].options["verb"])

    @property
    def verb_call(self) -> dict[str, object]:
        """The options with which the verb is run again, or in the twin."""
        assert self.verb_place is not None
        options = self.steps[self.verb_place].options
        return {key: options[key] for key in CALL_KEYS if key in options}

    @property
    def contesting_verb(self) -> str | None:
        """The verb that ran on the same instance while the story's own was held."""
        options = {} if self.verb_place is None else self.steps[self.verb_place].options
        return str(options.get("rival-verb", self.verb)) if options.get("same-instance") else None

    @property
    def strikes_the_verb(self) -> bool:
        return self.verb_place is not None and any(map(does_harm, self.steps[self.start : self.verb_place + 1]))

    @property
    def strikes_after_the_verb(self) -> bool:
        return self.verb_place is not None and any(map(does_harm, self.steps[self.verb_place + 1 :]))
