"""The findings that are not new: those that a catalogue lists, and those of a sweep that this one resumes.

Each has a scenario, which is played to see whether the bug is still there. A known failure that was written by hand
names no finding, and one from an earlier release has an id that is no longer given. Only its scenario can tell which id
it has now.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field

from outlast.files import reader, suite
from outlast.files.profile import Profile
from outlast.model.results import Result, is_of_an_earlier_release
from outlast.model.sweeps import ReportedFinding
from outlast.player import selection
from outlast.player.scenario import Scenario
from outlast.reports.findings import reported
from outlast.sweep import findings, reproducers
from outlast.sweep.memory import Memory, Shard
from outlast.sweep.queue import Activity, Priority, Queue, Request, Stage, Task, play
from outlast.sweep.reproducers import Reproducers

FIRST = Priority(Stage.FIRST, 0, 1)
WITH_THE_CONTRACTS = Priority(Stage.NEW, 0, 20)
AFTER_A_FAILURE = Priority(Stage.CONFIRMING, 1)


def listed_for(profile: Profile) -> list[Scenario]:
    """The tool's manifests that have a known failure."""
    homes = {home.root: home for home in (suite.here(), suite.around(profile.folder)) if home}
    by_id = {
        scenario.id: dataclasses.replace(scenario, profile_path=profile.path)
        for home in homes.values()
        for scenario in selection.listed(home)
        if scenario.tool == profile.name and scenario.listing.known_failure and not scenario.test
    }
    selection.check(by_id.values())
    return list(by_id.values())


@dataclass
class Known:
    listed: list[Scenario]
    memory: Memory
    queue: Queue
    reproducers: Reproducers
    reasons: dict[str, str] = field(default_factory=dict)  # This is by the finding's id.
    seen: list[ReportedFinding] = field(default_factory=list)  # These are still there. One id may come several times.
    fixed: list[ReportedFinding] = field(default_factory=list)
    doubts: dict[str, str] = field(default_factory=dict)  # These keep the sweep from passing.
    remarks: list[str] = field(default_factory=list)  # These do not.
    _tasks: dict[Scenario, Task] = field(default_factory=dict)
    _awaited: list[Task] = field(default_factory=list)

    def __post_init__(self) -> None:
        known = [each for scenario in self.listed for each in scenario.listing.known_failure]
        self.reasons |= {each.finding: each.reason for each in known if each.finding}

    @property
    def is_settled(self) -> bool:
        """Whether a finding that is not known by now is new."""
        return all(task.is_done for task in self._awaited)

    def settle(self) -> Activity[None]:
        yield from self._awaited

    def begin(self, shard: Shard, is_of_the_whole_tool: bool) -> None:
        for finding in self.memory.standing:
            if finding.parts or finding.id in self.reasons:
                self._keep(finding)
        for finding in self.memory.to_try_again.values():
            if shard.owns(finding.id) and finding.id not in self.reasons:
                self._plan_to_try_again(finding)
        for scenario in self.listed:
            if shard.owns(scenario.id) and (is_of_the_whole_tool or not _is_by_hand(scenario)):
                self.doubts[scenario.id] = f"the sweep ended before it had played {scenario.id}"
                self._start(scenario, WITH_THE_CONTRACTS if _is_by_hand(scenario) else FIRST)

    def hurry(self) -> None:
        """A scenario has failed, and that may be a known failure."""
        self._awaited = [self._start(scenario, AFTER_A_FAILURE) for scenario in filter(_lacks_an_id, self.listed)]
        for task in self._awaited:
            self.queue.hurry(task, AFTER_A_FAILURE)

    def _keep(self, finding: ReportedFinding) -> None:
        manifest = reader.shown(self.reproducers.add(finding, finding.parts)) if finding.parts else finding.manifest
        self.seen.append(finding.model_copy(update={"status": "new", "manifest": manifest, "link": None}))

    # Findings from another build.

    def _plan_to_try_again(self, finding: ReportedFinding) -> None:
        """Until its reproducer has been played, it is a failure that is not confirmed on this build."""
        waiting = finding.model_copy(update={"status": "unconfirmed", "manifest": None, "link": None})
        self.seen.append(waiting)
        self.queue.start(self._try_again(finding, waiting))

    def _try_again(self, finding: ReportedFinding, waiting: ReportedFinding) -> Activity[None]:
        script, is_old = reproducers.script_of(finding.id, finding.parts), is_of_an_earlier_release(finding.id)
        request = Request(
            f"guard {finding.id}", finding.parts[0].title, script, is_a_replay=True, finds_the_cause=is_old
        )
        (result,) = yield from play(FIRST, [request])
        if result.out_of_time:
            return
        self.seen.remove(waiting)
        if is_old and result.failure and (new_id := findings.finding_in(result)):
            finding = finding.model_copy(update={"id": new_id, "cause": result.failure.cause, "plain_cause": None})
        if findings.may_show(result, finding.id):
            self._keep(finding.model_copy(update={"tools": result.tools}))
            self.seen[-1].link = result.folder
        elif result.verdict == "passed":
            self.fixed.append(waiting.model_copy(update={"status": "fixed", "link": result.folder}))
        else:
            self.remarks.append(f"the manifest of {finding.id} is now {result.verdict}, at {result.summary}")

    # The catalogue's.

    def _start(self, scenario: Scenario, priority: Priority) -> Task:
        if scenario not in self._tasks:
            self._tasks[scenario] = self.queue.start(self._play(scenario, priority))
        return self._tasks[scenario]

    def _play(self, scenario: Scenario, priority: Priority) -> Activity[None]:
        request = Request(scenario.id, scenario.title, scenario, is_a_replay=True, finds_the_cause=True)
        (result,) = yield from play(priority, [request])
        if result.verdict == "inconclusive" and not result.out_of_time:
            (result,) = yield from play(FIRST, [request])
        if not result.out_of_time:
            self._take_in(scenario, result)

    def _take_in(self, scenario: Scenario, result: Result) -> None:
        reason = "; ".join(dict.fromkeys(each.reason for each in scenario.listing.known_failure))
        accepted = [each.finding for each in scenario.listing.known_failure if each.finding]
        for failure in result.known:
            if failure.finding and (_lacks_an_id(scenario) or {failure.finding, failure.symptom} & set(accepted)):
                self.reasons.setdefault(failure.finding, reason)
                finding = reported(result, failure, f"In {scenario.id},", [scenario.id])
                self.seen.append(finding.model_copy(update={"manifest": reader.shown(scenario.source)}))

        is_stale = result.verdict == "failed" and result.failure is not None and result.failure.finding is None
        if is_stale and not result.known:
            self.fixed.append(_as_fixed(scenario, result, next(iter(accepted), scenario.id), reason))
        if is_stale or result.verdict in ("known-failure", "skipped"):
            self.doubts.pop(scenario.id, None)
        elif scenario.id in self.doubts:
            self.doubts[scenario.id] = f"{scenario.id} has a known failure, but is {result.verdict}: {result.summary}"


def _is_by_hand(scenario: Scenario) -> bool:
    return not all(each.finding for each in scenario.listing.known_failure)


def _lacks_an_id(scenario: Scenario) -> bool:
    return any(not each.finding or is_of_an_earlier_release(each.finding) for each in scenario.listing.known_failure)


def _as_fixed(scenario: Scenario, result: Result, finding_id: str, reason: str) -> ReportedFinding:
    return ReportedFinding(
        id=finding_id,
        status="fixed",
        reason=reason,
        at="",
        words="it did not happen",
        sentence=f"{scenario.id} has passed. Take `known-failure` out of its entry at {scenario.place}.",
        cells=[scenario.id],
        manifest=reader.shown(scenario.source),
        link=result.folder,
    )
