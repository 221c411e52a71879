"""Playing a scenario to its verdict."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.timeline import BOOT
from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.faults.fault import HostFault
from outlast.faults.points import is_in_a_file
from outlast.model.results import Result
from outlast.run.listener import Listener
from outlast.sweep import findings
from outlast.sweep.asked_verbs import AskedVerbs
from outlast.sweep.confirming import Confirming
from outlast.sweep.hand_overs import HandOvers
from outlast.sweep.known import Known
from outlast.sweep.orders import Orders
from outlast.sweep.planned import BETWEEN, PlannedScenario
from outlast.sweep.queue import Activity, Priority, Queue, Request, Stage, Task
from outlast.sweep.reproducers import Reproducers
from outlast.sweep.running import Runs, watching_daemons
from outlast.sweep.scripts import Script

ATTEMPTS = (
    2  # A scenario that is inconclusive, as when its point is not reached, is tried this many times on a new host.
)
ENOUGH_SCENARIOS = 2  # Once a fault has shown one new finding this often in a verb, it is not tried there again.
LEAST_PATIENCE_S = 4
AGAIN = Priority(Stage.PREDICTED)  # A scenario that has to be played again has waited for its turn once already.


class Dropped(NamedTuple):
    """A check that later scenarios leave out, because it fails even with no fault."""

    row: str | None  # It is left out of this row's scenarios, or of all.
    waiver: str
    reason: str


@dataclass
class Search:
    runs: Runs
    queue: Queue
    listener: Listener
    reproducers: Reproducers
    known: Known
    dropped: list[Dropped] = field(default_factory=list)
    tour: Task | None = None  # Until this has ended, there may be more verbs to ask.
    _asked_on_new_hosts: set[str] = field(default_factory=set)  # These waivers would settle those questions.

    def __post_init__(self) -> None:
        self.asked_verbs = AskedVerbs(self.runs, self.queue)
        self._orders = Orders(self.runs, self.queue)
        self._hand_overs = HandOvers(self.queue, is_on=self.runs.used_hosts.is_on)
        self.findings = Confirming(
            self.runs, self.queue, self.listener, self.reproducers, self.known, self._waivers_for
        )

    def allow_for(self, slowest_start_s: float) -> None:
        patience_s = round(LEAST_PATIENCE_S + 2 * slowest_start_s)
        self.findings.patience_s = patience_s if patience_s < START_LIMIT_S else None

    def take_in_reference(self, scenario: PlannedScenario) -> None:
        """A promise that is broken with no fault is reported once, and is left out of the scenarios that follow."""
        self._drop_the_check_of(scenario)
        self.findings.take_in(scenario)

    def start(self, scenario: PlannedScenario, priority: Priority) -> Task:
        task = self.queue.start(self._judge(scenario, priority))
        self._hand_overs.note_waiting(scenario, task)
        return task

    def _judge(self, scenario: PlannedScenario, priority: Priority) -> Activity[None]:
        yield priority
        self._hand_overs.note_its_turn(scenario)
        if self._is_like_a_new_finding(scenario):
            scenario.is_duplicate = True
            yield from self.known.settle()
            if self._is_like_a_new_finding(scenario):
                return
            scenario.is_duplicate = False
            yield priority
        yield from self._orders.record_for(scenario, priority)

        tries = tries_on_new_hosts = 0
        while True:
            scenario.result = yield from self._try(scenario, None if tries else priority)
            self._orders.note_end(scenario)
            if (scenario.finding or scenario.has_a_question) and (yield from self._has_asked_too_much(scenario)):
                yield AGAIN
                continue
            tries += 1
            tries_on_new_hosts += not scenario.result.host_used_by
            if scenario.finding and not self._was_dropped_meanwhile(scenario):
                finding, confirming = self.findings.take_in(scenario)
                yield confirming
                if not finding.is_withdrawn:
                    return
            elif not scenario.finding and not self._is_worth_another_try(scenario, tries_on_new_hosts):
                if not (yield from self._has_left_a_verb_unasked(scenario)):
                    return
                scenario.result, tries, tries_on_new_hosts = None, 0, 0
                yield priority
                continue
            if scenario.finding or scenario.has_a_question:
                scenario.result.retried = True
                scenario.result = None
            elif tries_on_new_hosts and scenario.looser_script:
                scenario.script = scenario.looser_script
            yield AGAIN

    def _is_worth_another_try(self, scenario: PlannedScenario, tries_on_new_hosts: int) -> bool:
        """A question would only be asked again, unless it is the used host that differs from the baseline's."""
        if not scenario.has_a_question:
            return scenario.status == "inconclusive" and tries_on_new_hosts < ATTEMPTS
        assert scenario.result
        about = {waiver for each in scenario.result.settlements for waiver in each.waivers}
        if tries_on_new_hosts:
            self._asked_on_new_hosts |= about
        return not tries_on_new_hosts and not (about and about <= self._asked_on_new_hosts)

    def _has_asked_too_much(self, scenario: PlannedScenario) -> Activity[bool]:
        """Its result is set aside meanwhile, since the sweep may end first."""
        result, scenario.result = scenario.result, None
        assert result
        if (yield from self.asked_verbs.has_one_acted_in(scenario)):
            result.retried = True
            return True
        scenario.result = result
        return False

    def _has_left_a_verb_unasked(self, scenario: PlannedScenario) -> Activity[bool]:
        """The first scenarios do not wait for the tour, and so may have to be played again."""
        if scenario.status != "passed" or not _asks_every_verb(scenario):
            return False
        if self.tour:
            yield self.tour
        assert isinstance(scenario.script, Script)
        return len(scenario.script.ask) < len(self.asked_verbs.in_row(scenario.row))

    def _try(self, scenario: PlannedScenario, first_turn: Priority | None) -> Activity[Result]:
        """Only a first try, which had this turn, may take an instance from another scenario or leave one to it."""
        request = self._request_of(scenario, is_the_first_try=first_turn is not None)
        if first_turn and self._hand_overs.expect_one_from(scenario, first_turn):
            (result,) = yield [dataclasses.replace(request, may_leave_its_instance=True)]
            if (yield from self._hand_overs.pass_on(scenario, result)):
                return result
            yield AGAIN
        gift = self._hand_overs.gift_for(scenario)
        (result,) = yield [dataclasses.replace(request, takes_the_instance_of=gift.folder if gift else None)]
        if gift and findings.finding_in(result) and result.failure:
            # If the scenario that made the instance fails in the same way by itself, the finding is that one's.
            (of_the_giver,) = yield [self._request_of(gift.giver, is_the_first_try=True)]
            if findings.has_the_symptom(result.failure, of_the_giver):
                (result,) = yield [dataclasses.replace(request, wants_a_new_host=True)]
        return result

    def _request_of(self, scenario: PlannedScenario, is_the_first_try: bool) -> Request:
        within = self.findings.patience_s if is_the_first_try and self.runs.budget.has_time_to_spare else None
        scenario.waivers = self._waivers_for(scenario)
        if _asks_every_verb(scenario):
            assert isinstance(scenario.script, Script)
            scenario.script = dataclasses.replace(scenario.script, ask=self.asked_verbs.in_row(scenario.row))
        script = scenario.script.for_a_first_try(scenario.waivers, within)
        if scenario.has_its_recovery_swept and isinstance(script, Script):
            script = watching_daemons(script, self.runs)
        return Request(
            f"{scenario.row} {scenario.name}",
            scenario.title,
            script,
            wants_a_new_host=not is_the_first_try,
            outlines_its_calls=scenario.may_stand_for_others,
            trial=scenario.trial,
            known=frozenset(self.known.reasons),
        )

    def _waivers_for(self, scenario: PlannedScenario) -> list[str]:
        return [each.waiver for each in self.dropped if each.row in (None, scenario.row)]

    def _was_dropped_meanwhile(self, scenario: PlannedScenario) -> bool:
        breach = scenario.failure.breach
        new = set(self._waivers_for(scenario)) - set(scenario.waivers)
        return breach is not None and bool(new & {breach.promise, f"{breach.promise}/{breach.subject}"})

    def _drop_the_check_of(self, scenario: PlannedScenario) -> None:
        """What `destroy` leaves, it leaves in every scenario."""
        breach = scenario.failure.breach
        if breach is None:
            return
        row = None if breach.promise == "destroy" else scenario.row
        dropped = Dropped(
            row, f"{breach.promise}/{breach.subject}", "it is broken with no fault, which is reported once"
        )
        if dropped not in self.dropped:
            self.dropped.append(dropped)

    def _is_like_a_new_finding(self, scenario: PlannedScenario) -> bool:
        """A known finding leaves nothing out, because the sweep could then pass with scenarios that it never judged."""
        for finding in self.findings.confirmed:
            if not finding.needs_no_fault:
                same = [
                    other for other in finding.scenarios if (other.row, other.name) == (scenario.row, scenario.name)
                ]
                if len(same) >= ENOUGH_SCENARIOS or any(_would_repeat(scenario, other) for other in finding.scenarios):
                    return True
        return False


def _asks_every_verb(scenario: PlannedScenario) -> bool:
    """A variant, a precondition and a history add little to the states that the verbs are asked about."""
    is_plain = scenario.row == BETWEEN or (scenario.trial is not None and scenario.row == scenario.trial.verb)
    return is_plain and scenario.fault is not None and scenario.fault.asks_every_verb


def _would_repeat(scenario: PlannedScenario, failed: PlannedScenario) -> bool:
    """Another verb may have its own copy of a mistake, so it is tried once, and then the reproducer has it too."""
    if isinstance(failed.fault, HostFault) and failed.fault.is_a_plain_boot and failed.row == BETWEEN:
        return scenario.row == BOOT or (isinstance(scenario.fault, HostFault) and scenario.fault.reboots)
    if scenario.point is None or failed.point is None or not is_in_a_file(scenario.point) or scenario.row != failed.row:
        return False
    return (scenario.name, scenario.point.kind, scenario.point.pattern) == (
        failed.name,
        failed.point.kind,
        failed.point.pattern,
    )
