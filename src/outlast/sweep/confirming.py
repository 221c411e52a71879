"""From a failed scenario to a finding: replaying it, having its cause proved, and giving it a reproducer."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.model.results import Failure, Result, is_among
from outlast.reports.tools_words import harm_of
from outlast.run.listener import Listener
from outlast.sweep import findings, reproducers
from outlast.sweep.findings import Finding
from outlast.sweep.known import Known
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.queue import Activity, Priority, Queue, Request, Stage, Task, play
from outlast.sweep.reproducers import Reproducers
from outlast.sweep.running import Runs
from outlast.sweep.scripts import AnyScript, Script

REPLAYS = 2  # A manifest confirms a finding only if it fails this many times out of as many.
SCENARIOS_TO_REPLAY = 2  # If a finding's first scenario does not confirm it, the next is tried, up to this many.
CUTS_TO_TRY_ON_EXT4 = 4  # If a finding does not hold on default ext4, it may in another of its scenarios.


class _Shown(NamedTuple):
    """A script that has shown a finding again, and one of its runs."""

    script: AnyScript
    replay: Result


class _OutOfTime(Exception):
    pass


@dataclass
class Confirming:
    runs: Runs
    queue: Queue
    listener: Listener
    reproducers: Reproducers
    known: Known
    waivers_for: Callable[[PlannedScenario], list[str]]
    found: list[Finding] = field(default_factory=list)
    patience_s: int | None = None  # A first try gives the tool this long to come to work. A replay waits in full.
    unfinished: int = 0  # This many causes are still being sought, or reproducers still being shrunk.
    _intermittent: list[Failure] = field(default_factory=list)  # Of two like replays, only one has shown each.
    _tasks: dict[Finding, Task] = field(default_factory=dict)
    _ext4_trials: dict[Finding, Task] = field(default_factory=dict)  # Each waits for the one before it.
    _ids: dict[str, str] = field(
        default_factory=dict
    )  # A scenario with the first id has had a reproducer with the second.

    @property
    def confirmed(self) -> list[Finding]:
        """Those that are new."""
        return [finding for finding in self.found if finding.manifest and finding.id not in self.known.reasons]

    def take_in(self, scenario: PlannedScenario) -> tuple[Finding, Task]:
        """Return the scenario's finding, and the task that confirms it."""
        assert scenario.finding
        self.known.hurry()
        finding = self._with_the_cause_of(scenario) or self._finding(self._ids.get(scenario.finding, scenario.finding))
        finding.add(scenario)
        if finding not in self._tasks or self._tasks[finding].is_done:
            self._tasks[finding] = self.queue.start(self._confirm(finding))
        return finding, self._tasks[finding]

    def _finding(self, finding_id: str) -> Finding:
        if all(finding.id != finding_id for finding in self.found):
            self.found.append(Finding(finding_id))
        return next(finding for finding in self.found if finding.id == finding_id)

    def _with_the_cause_of(self, scenario: PlannedScenario) -> Finding | None:
        """This saves replays. A mistake hides nothing: the finding is new, and its reproducer gets the scenario."""
        failure = scenario.failure
        if failure.finding in self.known.reasons:
            return None
        for finding in self.confirmed:
            if finding.cause and is_among(finding.id, failure.possible_ids):
                is_the_likeliest = failure.possible_ids[0] == finding.id
                if is_the_likeliest or any(findings.look_alike(failure, each.failure) for each in finding.scenarios):
                    return finding
        return None

    def _confirm(self, finding: Finding) -> Activity[None]:
        yield from self.known.settle()  # Until then, a finding that looks new may be a known one.
        if finding in self.found and not finding.manifest and self.runs.is_on_disposable_hosts:
            yield from self._wait_for_those_like(finding)
        while finding in self.found and not finding.manifest and finding.id not in self.known.reasons:
            scenario = finding.next_to_replay()
            if scenario is None or len(finding.replayed) >= SCENARIOS_TO_REPLAY:
                return
            finding.replayed.append(scenario)
            try:
                shown = yield from self._replay_alone(scenario)
                shown = shown or (yield from self._replay_with_its_history(scenario))
            except _OutOfTime:
                return
            if shown:
                finding = self._keep(finding, scenario, shown)
                if finding.shown_by is scenario:
                    finding = yield from self._explain(finding, scenario, shown)
            elif all(each.may_have_needed_more_time for each in finding.scenarios) and not finding.manifest:
                finding.is_withdrawn = True  # The tool may only have needed more time, which each scenario now gets.
                self.found.remove(finding)
                return
        if finding in self.found and finding.manifest and not finding.is_being_explained:
            self._widen_the_reproducer(finding)

    def _wait_for_those_like(self, finding: Finding) -> Activity[None]:
        """An earlier finding that looks the same is about to get its cause, which may be this one's too."""
        for other in self.found[: self.found.index(finding)]:
            is_pending = other in self.found and other in self._tasks
            if is_pending and findings.look_alike(other.scenario.failure, finding.scenario.failure):
                yield self._tasks[other]
        for scenario in [each for each in finding.scenarios if self._with_the_cause_of(each)]:
            finding.scenarios.remove(scenario)
            self.take_in(scenario)
        if not finding.scenarios and finding in self.found:
            self.found.remove(finding)

    def _replay_alone(self, scenario: PlannedScenario) -> Activity[_Shown | None]:
        """With time for only one replay, it is of the whole scenario, which is the surest to fail again."""
        *smaller, whole = self._candidates(scenario)
        for script in smaller:
            if self.runs.budget.has_time_to_spare and (shown := (yield from self._replay(scenario, script))):
                return shown
        return (yield from self._replay(scenario, whole))

    def _replay_with_its_history(self, scenario: PlannedScenario) -> Activity[_Shown | None]:
        """Play the last of what its host had played before it too, then the last two, and so on up to all."""
        assert scenario.result
        earlier = self.runs.used_hosts.played_before(scenario.result)
        # Only the broken promise is asked for, since a baseline may itself fail after such a history.
        with_a_neighbour = [each for each in self._candidates(scenario) if isinstance(each, Script) and each.neighbour]
        script = next(iter(with_a_neighbour), self._candidates(scenario)[-1])
        count = 0
        while isinstance(script, Script) and count < len(earlier):
            count = max(2 * count, 1) if self.runs.budget.has_time_to_spare else len(earlier)
            if shown := (yield from self._replay(scenario, script.after(earlier[-count:]))):
                return shown
        return None

    def _replay(self, scenario: PlannedScenario, script: AnyScript) -> Activity[_Shown | None]:
        results = yield from play(Priority(Stage.CONFIRMING), [self._request("replay", scenario, script)] * REPLAYS)
        if any(result.out_of_time for result in results):
            raise _OutOfTime
        are_shown = [findings.has_the_symptom(scenario.failure, result) for result in results]
        scenario.has_failed_again |= any(are_shown)
        if any(are_shown) and not all(are_shown):
            self._intermittent.append(scenario.failure)
        return _Shown(script, results[0]) if all(are_shown) else None

    def _request(self, purpose: str, scenario: PlannedScenario, script: AnyScript) -> Request:
        name, known = f"{purpose} {scenario.row} {scenario.name}", frozenset(self.known.reasons)
        return Request(name, scenario.title, script, is_a_replay=True, known=known)

    def _candidates(self, scenario: PlannedScenario) -> Sequence[AnyScript]:
        """These scripts may confirm its failure, the smallest first."""
        breach = scenario.failure.breach
        own = (breach.promise, f"{breach.promise}/{breach.subject}") if breach else ()
        waivers = [waiver for waiver in self.waivers_for(scenario) if waiver not in own]
        # A tool that starts quickly need not be given minutes in which to bring back what it has lost.
        is_a_quick_loss = harm_of(scenario.failure) == "lost data" and self.patience_s is not None
        within = round(START_LIMIT_S) if is_a_quick_loss else None
        return scenario.script.for_a_first_try(waivers, None).reproducers(scenario.failure, within)

    def _keep(self, finding: Finding, scenario: PlannedScenario, shown: _Shown) -> Finding:
        """A finding has the id that its reproducer fails with, so it may turn out to be another one."""
        its_id = findings.finding_in(shown.replay)
        if its_id and its_id != finding.id:
            if its_id not in self.known.reasons:
                self._ids[finding.id] = its_id
            finding = self._merge(finding, its_id, scenario, is_duplicate=lambda _: True)
        if not finding.manifest:
            self._begin_the_reproducer(finding, scenario, shown)
            if finding.id not in self.known.reasons:
                self.listener.found(finding.as_reported().sentence)
        return finding

    def _merge(
        self, finding: Finding, into: str, shown: PlannedScenario, is_duplicate: Callable[[PlannedScenario], bool]
    ) -> Finding:
        """The other scenarios begin again if they are not alike. To join a known finding, each needs its own replay."""
        self.found.remove(finding)
        other = self._finding(into)
        self._tasks.setdefault(other, self._tasks[finding])
        for scenario in finding.scenarios:
            if scenario is shown or (is_duplicate(scenario) and into not in self.known.reasons):
                other.add(scenario)
            else:
                self.take_in(scenario)
        return other

    def _begin_the_reproducer(self, finding: Finding, scenario: PlannedScenario, shown: _Shown) -> None:
        finding.shown_by, finding.replay = scenario, shown.replay
        finding.needs_a_second_run = isinstance(shown.script, Script) and len(shown.script.steps) > 1
        finding.manifest = self.reproducers.add(finding.as_reported(), [reproducers.part_of(scenario, shown.script)])

    # The cause.

    def _explain(self, finding: Finding, scenario: PlannedScenario, shown: _Shown) -> Activity[Finding]:
        """Once its cause is proved, a finding has the id of that."""
        if finding.id in self.known.reasons:
            return finding
        finding.is_being_explained = True
        cause_search = yield from self._search_for_the_cause(scenario, shown.script)
        finding.is_being_explained = False
        if cause_search is None:
            return finding
        assert cause_search.failure
        its_id = cause_search.failure.finding or finding.id
        if cause_search.failure.cause or its_id in self.known.reasons:
            self.reproducers.remove(finding.id)
            self._ids = {old: new for old, new in self._ids.items() if new != finding.id}
            finding = self._merge(finding, its_id, scenario, lambda each: is_among(its_id, each.failure.possible_ids))
            if not finding.manifest:
                self._begin_the_reproducer(finding, scenario, shown)
        finding.take_the_more_telling(scenario, shown.replay, cause_search)
        self.reproducers.write(finding.as_reported())
        if cause_search.failure.cause and finding.id not in self.known.reasons:
            self.listener.explained(finding.id, cause_search.failure.cause.sentence)
        return finding

    def _search_for_the_cause(self, scenario: PlannedScenario, script: AnyScript) -> Activity[Result | None]:
        """Have the scenario played once more, with time to explain its failure."""
        if not self.runs.is_on_disposable_hosts or not scenario.failure.possible_ids:
            return None
        self.unfinished += 1
        yield Priority(Stage.CONFIRMING, 1)
        result = None
        if self.runs.budget.for_new_causes.seconds_left:
            if isinstance(script, Script):
                script = dataclasses.replace(script, within=self.patience_s or script.within)
            request = self._request("explain", scenario, script)
            is_intermittent = any(findings.look_alike(scenario.failure, each) for each in self._intermittent)
            (result,) = yield [dataclasses.replace(request, finds_the_cause=True, is_intermittent=is_intermittent)]
        self.unfinished -= 1
        return result if result and findings.has_the_symptom(scenario.failure, result) else None

    # A reproducer for every fault.

    def _widen_the_reproducer(self, finding: Finding) -> None:
        """A scenario goes in as it has failed. It is replaced by a smaller one once that has been seen to fail too."""
        for scenario in sorted(finding.scenarios, key=findings.lastingness) if not finding.needs_no_fault else []:
            if not self.reproducers.covers(finding.id, scenario.row, scenario.kind):
                *smaller, whole = self._candidates(scenario)
                self.reproducers.add(finding.as_reported(), [reproducers.part_of(scenario, whole)])
                self.unfinished += 1
                self.queue.start(self._shrink_a_part(finding, scenario, smaller))

    def _shrink_a_part(
        self, finding: Finding, scenario: PlannedScenario, smaller: Sequence[AnyScript]
    ) -> Activity[None]:
        for script in smaller:
            (result,) = yield from play(Priority(Stage.CONFIRMING, 2), [self._request("replay", scenario, script)])
            if result.out_of_time or finding not in self.found:
                break
            if findings.has_the_symptom(scenario.failure, result) and findings.may_show(result, finding.id):
                self.reproducers.add(finding.as_reported(), [reproducers.part_of(scenario, script)])
                trial = self._try_on_ext4(finding, scenario, _Shown(script, result), self._ext4_trials.get(finding))
                self._ext4_trials[finding] = self.queue.start(trial)
                break
        self.unfinished -= 1

    def _try_on_ext4(
        self, finding: Finding, scenario: PlannedScenario, shown: _Shown, earlier: Task | None
    ) -> Activity[None]:
        if earlier:
            yield earlier
        if finding.holds_on.get("ext4") is False and finding.cuts_tried < CUTS_TO_TRY_ON_EXT4:
            finding.cuts_tried += 1
            cause_search = yield from self._search_for_the_cause(scenario, shown.script)
            if cause_search and findings.finding_in(cause_search) == finding.id:
                finding.take_the_more_telling(scenario, shown.replay, cause_search)
                self.reproducers.write(finding.as_reported())
