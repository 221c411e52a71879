"""Playing a trial to its end: the recovery, the judge, and the grace that the tool gets if that finds anything."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from outlast.judge import likeness
from outlast.judge.judging import Owed, judge
from outlast.model.breaches import BaselinePart, Breach
from outlast.player import follow_up
from outlast.player.before_repair import BeforeRepair
from outlast.player.recorder import Recorder
from outlast.player.recovery import Recovery

GRACE_S = 3.0  # A service may be in the middle of a write, and the tool's next command may yet tidy up.
LONG_GRACE_S = 10.0  # What runs may take longer to come up, or to end.
RUNNING_KINDS = ("process", "listener", "state")
LOOK_EVERY_S = 0.7
FEWEST_LOOKS = 2  # What changes in each of these, with no command between, changes by itself.


@dataclass(kw_only=True)
class Playing:
    recorder: Recorder
    verb_call: Mapping[str, object]
    before_repair: BeforeRepair | None = None
    named_verbs: Sequence[str] = ()  # These must work afterwards.
    other_verbs: Sequence[str] = ()  # So must these, which have only a short time each.
    extend_baseline: Callable[[BaselinePart], bool] = lambda part: False
    may_leave_the_instance: bool = False
    has_left_the_instance: bool = False

    def play(self) -> list[Breach]:
        recorder, record = self.recorder, self.recorder.record
        recovery = Recovery(recorder, self.verb_call, self.may_leave_the_instance, self.before_repair)
        recovery.play()
        found = self._with_grace(lambda breach: True)
        if self.may_leave_the_instance and not found and likeness.has_made_it_as_usual(recorder.case):
            self.has_left_the_instance = True
            return found
        if recovery.ask_the_rest():
            found = self._with_grace(lambda breach: True)
        if recorder.case.has_lost_an_entry and any(not breach.is_a_question for breach in found):
            return self._with_more_of_the_baseline(found)  # Everything else that could go wrong follows from that.

        asked = [promise.id for promise in Owed.of(record).promises]
        follow_up.read_what_is_down(recorder, recovery)
        if "works" in asked:
            follow_up.try_other_verbs(recorder, self.named_verbs, self.other_verbs)
        if "destroy" in asked and record.terms.has_own("destroy"):
            follow_up.destroy(recorder)
            found = self._with_grace(lambda breach: breach.promise == "destroy")
            if not any(breach.promise == "destroy" and not breach.is_a_question for breach in found):
                follow_up.create_another(recorder)
        return self._with_more_of_the_baseline(self._judge())

    def _judge(self) -> list[Breach]:
        return judge(self.recorder.record, self.recorder.baseline)

    def _with_grace(self, is_in_question: Callable[[Breach], bool]) -> list[Breach]:
        """Only what a look shows can mend. So a pass pays for no grace, and nor does a command that has failed."""
        recorder = self.recorder
        began, looks = recorder.context.waiter.now(), 0
        while True:
            found = self._judge()
            things = [breach.thing for breach in found if breach.thing and is_in_question(breach)]
            grace_s = LONG_GRACE_S if any(thing.kind in RUNNING_KINDS for thing in things) else GRACE_S
            is_over = recorder.context.waiter.now() >= began + recorder.returns.needed_of(grace_s)
            if not things or (looks >= FEWEST_LOOKS and is_over):
                return found
            recorder.context.waiter.pause(LOOK_EVERY_S)
            if recorder.stage == "recovery":
                recorder.look("status", "pause")
            recorder.ask_status(None, recorder.record.instance)
            if "status" not in recorder.record.terms.verbs and recorder.stage != "recovery":
                recorder.look("status")
            looks += 1

    def _with_more_of_the_baseline(self, found: list[Breach]) -> list[Breach]:
        """A part of the baseline costs hosts, so it is played only if it could change the verdict."""
        for part in ("verb", "restart"):
            if any(breach.needs == part for breach in found) and self.extend_baseline(part):
                found = self._judge()
        return found
