"""The order of a sweep's stories, its search and its shrinking. A function stands in for the player."""

import dataclasses
import itertools
import math
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BOXCTL

from outlast import faults
from outlast.faults.fault import Instance, run
from outlast.faults.points import Classes, Point
from outlast.faults.reading import trial_in
from outlast.model.events import RIVAL_KEPT_OUT
from outlast.model.instructions import Instruction
from outlast.model.results import BreachId, Cause, Failure, Result, Settlement, digest
from outlast.player.scenario import load_profile
from outlast.run.listener import Listener
from outlast.sweep import findings, grids, histories, planning, target
from outlast.sweep.agenda import Agenda
from outlast.sweep.known import Known
from outlast.sweep.memory import Memory, Shard
from outlast.sweep.order import Order
from outlast.sweep.planned import NO_FAULT, PlannedScenario
from outlast.sweep.points import numbered
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Priority, Queue, Stage
from outlast.sweep.reproducers import Reproducers
from outlast.sweep.search import Search
from outlast.sweep.tour import Reference
from outlast.sweep.traces import Call
from outlast.sweep.used_hosts import UsedHosts

PROFILE = load_profile(BOXCTL)
INSTANCE = Instance(PROFILE, ["box"], has_processes=False)
NO_MEMORY = Memory.of([], "build")
IN_PLACE = Point("write", "~/notes", lasting=Point("write", "~/*"))
POINTS = [IN_PLACE, Point("rename", "~/.boxctl/boxes.json"), Point("end")]


def all_in(every):
    return [series.scenario_at(point) for series in every for point in series.points]


def reference_of(verb, points=POINTS):
    return Reference(target.load(PROFILE, verb, None), None, numbered(points), [], True, True, True, INSTANCE)


def scenarios_of(verb, *names, points=POINTS):
    scenarios = all_in(planning.in_a_verb(reference_of(verb, points)))
    return [scenario for scenario in scenarios if not names or scenario.name in names]


def broken(promise="data", subject="~/notes", verdict="failed", cause=None, suspects=(), **more):
    breach = BreachId(promise=promise, subject=subject, harm="lost data", **more)
    failure = Failure(phase="fault", probe="promises", id=promise, message="it is gone", breach=breach)
    failure.finding = digest(promise, subject) if verdict == "failed" else None
    failure.possible_ids = [digest(kind, "~/notes") for kind in suspects]
    failure.cause = cause and Cause(kind=cause, subject="~/notes", sentence="", remedy="")
    failure.finding = failure.cause.id if cause else failure.finding
    return verdict, failure


PASSED = ("passed", None)


def has_a_fault(script):
    return any("interrupt" in step.options or step.name == "power-cut" for step in script.steps)


def asks_for(script, promise, subject):
    is_waived = promise in script.waive or f"{promise}/{subject}" in script.waive
    return not is_waived and (script.promises is None or promise in script.promises)


class FakeRuns:
    """It plays `workers` drafts at a time, for `rounds` rounds. `recovery_of` outlines a draft's recovery."""

    def __init__(
        self,
        judge,
        workers=3,
        rounds=math.inf,
        recovery_of=str,
        has_time_to_spare=True,
        reuses=False,
        cause_search_s=None,
    ):
        self.is_on_disposable_hosts = cause_search_s is not None
        self.judge, self.workers, self.rounds, self.recovery_of = judge, workers, rounds, recovery_of
        self.budget = SimpleNamespace(has_time_to_spare=has_time_to_spare)
        self.budget.for_new_causes = SimpleNamespace(seconds_left=cause_search_s)
        self.used_hosts = UsedHosts(is_on=reuses)
        self.played, self.running, self.kept = [], {}, set()

    @property
    def is_busy(self):
        return bool(self.running)

    def has_room(self, is_urgent):
        return self.rounds > 0 and len(self.running) < self.workers

    def start(self, request):
        """The judge is given the script with all that its host has played before it."""
        self.played.append(request)
        folder = str(len(self.played))
        common_phases, earlier = self.used_hosts.assign(request, folder, self.kept)
        self.kept.discard(earlier)
        result = Result(id="t/a", host="fake", verdict="passed", folder=folder, host_used_by=earlier)
        result.has_left_its_instance = request.may_leave_its_instance
        whole = request.script.after(self.used_hosts.played_before(result)) if earlier else request.script
        result.verdict, failure = self.judge(dataclasses.replace(request, script=whole))
        result.failure, result.recovery = failure and failure.model_copy(), self.recovery_of(request)
        has_waited_in_vain = bool(failure and failure.breach and failure.breach.promise == "works")
        result.has_cut_a_wait_short = has_waited_in_vain and request.script.within is not None
        if result.verdict == "inconclusive" and failure.breach:
            result.settlements = [Settlement(id="question-1", message="", waivers=[], is_a_question=True)]
        result.wear = "used" if result.verdict == "passed" and common_phases is not None else None
        result.wear = result.wear and ("with an instance" if result.has_left_its_instance else "used")
        self.running[folder] = result
        return folder

    def wait(self):
        self.rounds -= 1
        ended, self.running = self.running, {}
        for result in ended.values():
            self.used_hosts.note_end(result, is_orphaned=False)
        self.kept |= {folder for folder in ended if ended[folder].wear}
        return ended


class UnwrittenReproducers(Reproducers):
    def write(self, finding):
        return Path(finding.id)


def reproducer_of(search):
    """The script of the only finding's first story."""
    ((part, *_),) = search.reproducers.parts.values()
    written = (request.script for request in search.runs.played)
    return next(script for script in written if [phase.as_written() for phase in script.phases()] == part.phases)


def new_search(judge, known=(), **options):
    runs = FakeRuns(judge, **options)
    queue, reproducers = Queue(runs), UnwrittenReproducers(Path())
    return Search(runs, queue, Listener(), reproducers, Known([], NO_MEMORY, queue, reproducers, reasons=dict(known)))


def searched(scenarios, judge, slowest_start_s=None, stops_at_first=False, baseline=None, **options):
    search = new_search(judge, **options)
    if slowest_start_s is not None:
        search.allow_for(slowest_start_s)
    if baseline:
        search.take_in_reference(baseline)
    for scenario in scenarios:
        search.start(scenario, Priority(Stage.REST))
    search.queue.work(lambda: stops_at_first and bool(search.findings.confirmed))
    return search


def verdict(scenarios, search):
    found = [SimpleNamespace(status="new" if each.manifest else "unconfirmed") for each in search.findings.found]
    return findings.verdict(scenarios, found, is_complete=True)


def in_order(*groups, predictions=()):
    order, priorities = Order("~/.boxctl/boxes.json"), {}
    for scenarios in groups:
        priorities |= order.of_a_verb(scenarios, predictions)
    return sorted(priorities, key=priorities.get)


def test_what_is_predicted_goes_first():
    points = [Point("write", f"~/{name}", place=place) for place, name in enumerate("abc")]
    prediction = Prediction(("kill",), Call(1, "write", "~/b", "tool", in_daemon=False), "~/b")
    first = in_order(scenarios_of("upgrade", points=points), predictions=[prediction])[0]
    assert (first.name, first.point) == ("kill", points[1])


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=6), min_size=1, max_size=3))
def test_every_verb_fault_and_place_has_a_scenario_before_any_scenario_that_adds_none(files_by_verb):
    groups = [
        scenarios_of(verb, points=[Point("write", f"~/{name}", nth) for nth, name in enumerate(files, 1)])
        for verb, files in zip(("upgrade", "start", "destroy"), files_by_verb, strict=False)
    ]
    ordered = in_order(*groups)
    assert len(ordered) == sum(map(len, groups))
    traits = [{scenario.row, scenario.name, scenario.point.pattern} for scenario in ordered]
    everything = set().union(*traits)
    assert set().union(*traits[: len(everything)]) == everything


def test_every_fault_between_verbs_and_the_contracts_that_nothing_else_covers_are_among_the_first():
    between = planning.between_verbs(target.load(PROFILE, "status", None), INSTANCE, {})
    tiers = {
        scenario.name: Order(None).of_the_tool(scenario).stage
        for scenario in [*planning.contracts(PROFILE, False), *between]
    }
    assert {tiers[scenario.name] for scenario in between} == {tiers["status-tells-the-truth"]} == {Stage.NEW}
    assert tiers["survives-reboot"] == Stage.REST


def test_every_verb_has_a_kill_a_cut_and_a_reboot_before_any_has_more():
    points = [Point("write", f"~/{name}") for name in "abcde"] + [Point("end")]
    ordered = in_order(*(scenarios_of(verb, points=points) for verb in ("upgrade", "destroy")))
    firsts = {"kill at write ~/c", "power-cut after it has returned", "reboot after it has returned"}
    assert {scenario.title for scenario in ordered[:6]} == {
        f"{verb}: {each}" for verb in ("upgrade", "destroy") for each in firsts
    }


def has_played(script, words):
    return any(words in str(phase.do) for phase in script.earlier)


def test_a_failure_that_needs_what_its_host_had_played_is_confirmed_with_the_last_few_of_those():
    def judge(request):
        return broken() if "power-cut" in request.name and has_played(request.script, "INT") else PASSED

    scenarios = (
        scenarios_of("upgrade", "kill") + scenarios_of("upgrade", "ctrl-c") + scenarios_of("upgrade", "power-cut")[:1]
    )
    search = searched(scenarios, judge, workers=1, reuses=True)
    assert [phase.name for phase in reproducer_of(search).earlier] == ["instance-1", "fault-1", "tidy-1"]
    assert verdict(scenarios, search) == "failed"


def test_a_failure_on_a_used_host_that_shows_alone_has_no_history():
    scenarios = scenarios_of("upgrade", "kill", "ctrl-c")
    search = searched(
        scenarios, lambda request: broken() if "ctrl-c" in request.name else PASSED, workers=1, reuses=True
    )
    assert search.findings.found[0].scenario.result.host_used_by
    assert not reproducer_of(search).earlier


def test_a_question_that_only_a_used_host_raises_is_settled_by_a_new_one():
    scenarios = scenarios_of("upgrade", "kill")
    question = broken(verdict="inconclusive")
    search = searched(scenarios, lambda request: question if request.script.earlier else PASSED, workers=1, reuses=True)
    assert (len(search.runs.played), verdict(scenarios, search)) == (3, "passed")


def pair():
    return scenarios_of("create", "kill")[:1] + scenarios_of("destroy", "kill")[:1]


def test_a_scenario_that_has_left_its_instance_counts_only_once_the_taker_has_passed():
    scenarios = pair()
    search = searched(scenarios, lambda _: PASSED, workers=1, reuses=True)
    assert [request.takes_the_instance_of for request in search.runs.played] == [None, "1"]
    assert verdict(scenarios, search) == "passed"
    scenarios = pair()
    searched(scenarios, lambda _: PASSED, workers=1, reuses=True, rounds=1)
    assert [scenario.status for scenario in scenarios] == ["untried", "untried"]


def test_if_the_taker_does_not_pass_on_that_instance_the_first_scenario_is_played_whole():
    scenarios = pair()
    question = broken(verdict="inconclusive")
    search = searched(scenarios, lambda request: question if request.script.earlier else PASSED, workers=1, reuses=True)
    assert [request.may_leave_its_instance for request in search.runs.played if "create" in request.name][:2] == [
        True,
        False,
    ]
    assert not scenarios[0].result.has_left_its_instance


def test_a_failure_that_needs_the_recovered_instance_has_a_reproducer_that_neither_destroys_nor_makes_it_between():
    def judge(request):
        return broken() if request.script.earlier and not has_played(request.script, "'destroy'") else PASSED

    reproducer = reproducer_of(searched(pair(), judge, workers=1, reuses=True))
    phases = {phase.name: phase for phase in reproducer.phases()}
    assert list(phases) == ["neighbour", "fault-1", "instance", "fault"]
    assert "destroy" not in phases["fault-1"].expect[0]["promise"]
    assert phases["instance"].do == ["put-data"]


def test_a_point_that_a_new_host_does_not_reach_is_tried_by_its_count():
    unreached = ("inconclusive", Failure(message="the point was not reached"))
    scenarios = scenarios_of("upgrade", "kill", points=[Point("unlink", "~/a/b/c", loose=Point("unlink", "~/a/*", 2))])
    search = searched(scenarios, lambda request: unreached if "~/a/b/c" in str(request.script.steps) else PASSED)
    assert (len(search.runs.played), verdict(scenarios, search)) == (2, "passed")


def swept_class(size, judge, recovery_of, shortcuts=True):
    points = [Point("write", "~/big", nth, place=nth, classes=Classes(0, 0, 0)) for nth in range(1, size + 1)]
    search = new_search(
        lambda request: judge(nth_of(request)), recovery_of=lambda request: recovery_of(nth_of(request))
    )
    agenda = Agenda(search, Order(None), NO_MEMORY, Shard(), ["ctrl-c"], shortcuts)
    agenda.add_series(planning.in_a_verb(reference_of("upgrade", points)))
    search.queue.work(lambda: False)
    (summary,) = grids.summaries(agenda.scenarios, {})["upgrade"].values()
    return sorted(scenario.number for scenario in agenda.scenarios), summary, verdict(agenda.scenarios, search)


def nth_of(request):
    return int(re.findall(r"number (\d+)", request.title + " number 1")[0])


def test_a_class_whose_ends_recover_alike_is_sampled_and_never_called_passed():
    played, summary, said = swept_class(500, lambda _: PASSED, lambda _: "alike")
    assert (played, summary.status, summary.sampled, summary.total, said) == ([1, 500], "sampled", 498, 500, "passed")
    played, summary, _ = swept_class(20, lambda _: PASSED, lambda _: "alike", shortcuts=False)
    assert (len(played), summary.status) == (20, "passed")


@pytest.mark.parametrize(("count", "is_outlined"), [(2, False), (3, True)])
def test_a_recoverys_calls_are_traced_only_in_a_class_that_may_be_sampled(count, is_outlined):
    requests = []
    points = [Point("write", "~/big", nth, place=nth, classes=Classes(0, 0, 0)) for nth in range(1, count + 1)]
    search = new_search(lambda request: requests.append(request) or PASSED)
    agenda = Agenda(search, Order(None), NO_MEMORY, Shard(), ["disk-full"], takes_shortcuts=True)
    agenda.add_series(planning.in_a_verb(reference_of("upgrade", points)))
    search.queue.work(lambda: False)
    assert [request.outlines_its_calls for request in requests] == [is_outlined] * count


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.integers(2, 199), st.integers(0, 5))
def test_a_bug_that_lies_where_the_recovery_changes_is_found_with_few_scenarios(start, length):
    def judge(nth):
        return broken() if start <= nth <= min(start + length, 199) else PASSED

    played, _, said = swept_class(200, judge, lambda nth: "early" if nth < start else "late")
    assert said == "failed"
    assert len(played) <= 20


def test_a_class_with_an_end_that_cannot_be_judged_is_no_pass():
    unreached = ("inconclusive", Failure(message="the point was not reached"))
    played, summary, said = swept_class(50, lambda nth: unreached if nth == 50 else PASSED, lambda _: "alike")
    assert (played, summary.sampled, said) == ([1, 50], 0, "inconclusive")


@pytest.mark.parametrize(("recovery", "count"), [(RIVAL_KEPT_OUT, 2), ("the rival has finished", 9)])
def test_the_races_under_one_lock_are_one_class_only_if_the_rival_has_to_wait(recovery, count):
    points = [
        Point("write", "~/big", nth, place=nth, classes=Classes(nth, nth, nth), locks_before=1) for nth in range(1, 10)
    ]
    search = new_search(lambda _: PASSED, recovery_of=lambda _: recovery)
    agenda = Agenda(search, Order(None), NO_MEMORY, Shard(), ["race"], takes_shortcuts=True)
    agenda.add_series(planning.in_a_verb(reference_of("upgrade", points)))
    search.queue.work(lambda: False)
    assert (len(agenda.scenarios), verdict(agenda.scenarios, search)) == (count, "passed")


def test_with_little_time_a_scenario_waits_in_full_and_its_one_replay_is_of_the_whole_scenario():
    def judge(request):
        return broken() if has_a_fault(request.script) else PASSED

    search = searched(scenarios_of("upgrade", "kill")[1:], judge, slowest_start_s=1, has_time_to_spare=False)
    assert search.runs.played[0].script.within is None
    assert reproducer_of(search) == dataclasses.replace(search.runs.played[0].script, within=30)


def test_a_reproducer_asks_for_one_promise_names_the_write_by_its_folder_and_drops_the_neighbour():
    scenarios = scenarios_of("upgrade", "kill")
    search = searched(scenarios, lambda request: broken() if has_a_fault(request.script) else PASSED, slowest_start_s=1)
    reproducer = reproducer_of(search)
    assert (reproducer.promises, reproducer.neighbour, reproducer.within) == (["data"], None, 30)
    assert reproducer.steps[0].options["interrupt"] == {"by": "KILL", "write": "~/*"}
    assert verdict(scenarios, search) == "failed"


def test_a_reproducer_keeps_what_the_failure_needs():
    def judge(request):
        interrupt = request.script.steps[0].options.get("interrupt", {})
        return broken() if request.script.neighbour and interrupt.get("write") == "~/notes" else PASSED

    reproducer = reproducer_of(searched(scenarios_of("upgrade", "kill"), judge))
    assert reproducer.neighbour
    assert reproducer.steps[0].options["interrupt"]["write"] == "~/notes"


def test_failures_are_grouped_by_their_identity_and_not_by_their_words():
    def judge(request):
        if not has_a_fault(request.script):
            return PASSED
        _, failure = broken(subject="~/other" if "destroy" in request.name else "~/notes")
        return "failed", failure.model_copy(update={"message": request.title})

    scenarios = [
        scenario for verb in ("upgrade", "start", "destroy") for scenario in scenarios_of(verb, "kill", "ctrl-c")
    ]
    causes = searched(scenarios, judge, workers=20).findings.found
    assert [{scenario.row for scenario in cause.scenarios} for cause in causes] == [{"upgrade", "start"}, {"destroy"}]


def with_two_causes(request):
    """Only an inquiry names a cause."""
    if not has_a_fault(request.script):
        return PASSED
    kind = "unsynced" if "power-cut" in request.name else "half-done"
    promise = "entry" if "ctrl-c" in request.name else "data"
    return broken(promise, cause=kind if request.finds_the_cause else None, suspects=[kind])


@pytest.mark.parametrize("workers", [1, 3, 20])
def test_one_symptom_with_two_causes_is_two_findings_and_two_symptoms_of_one_cause_are_one(workers):
    search = searched(
        scenarios_of("upgrade", "kill", "ctrl-c", "power-cut"), with_two_causes, workers=workers, cause_search_s=9
    )
    faults = {each.cause.kind: {scenario.name for scenario in each.scenarios} for each in search.findings.found}
    assert faults == {"half-done": {"kill", "ctrl-c"}, "unsynced": {"power-cut"}}
    assert {each.id for each in search.findings.found} == set(search.reproducers.parts)
    assert all(scenario.finding == each.cause.id for each in search.findings.found for scenario in each.scenarios)


def test_with_no_time_for_a_cause_search_a_finding_stands_without_its_cause():
    search = searched(scenarios_of("upgrade", "kill"), with_two_causes, cause_search_s=0)
    assert [(each.cause, bool(each.manifest)) for each in search.findings.found] == [(None, True)]
    assert not any(request.finds_the_cause for request in search.runs.played)


@pytest.mark.parametrize("instead", [PASSED, broken(verdict="inconclusive")], ids=["a pass", "a question"])
@pytest.mark.parametrize("passing_runs", [set(), {1}])
def test_a_cause_search_is_told_if_its_failure_has_stayed_away_from_one_of_two_replays(passing_runs, instead):
    runs = itertools.count()

    def judge(request):
        return instead if next(runs) in passing_runs else with_two_causes(request)

    search = searched(scenarios_of("upgrade", "kill")[:1], judge, cause_search_s=9)
    assert [each.is_intermittent for each in search.runs.played if each.finds_the_cause] == [bool(passing_runs)]


def test_a_finding_is_told_before_its_cause():
    search, told = new_search(with_two_causes, cause_search_s=9), []
    search.listener.found = lambda _: told.append(any(request.finds_the_cause for request in search.runs.played))
    search.listener.explained = lambda finding, _: told.append(finding)
    search.start(scenarios_of("upgrade", "kill")[0], Priority(Stage.REST))
    search.queue.work(lambda: False)
    assert told == [False, digest("half-done", "~/notes")]


def test_of_the_scenarios_of_one_cause_the_one_that_holds_on_default_ext4_is_reported():
    def judge(request):
        verdict, failure = with_two_causes(request)
        if failure:
            failure.holds_on = {"ext4": "power-cut-all" in request.name}
        return verdict, failure

    scenarios = sorted(scenarios_of("upgrade", "power-cut", "power-cut-all"), key=lambda scenario: scenario.name)
    (finding,) = searched(scenarios, judge, workers=1, cause_search_s=9).findings.found
    assert (finding.scenario.name, finding.as_reported().holds_on) == ("power-cut-all", {"ext4": True})


@pytest.mark.parametrize("rounds", [2, math.inf])
def test_a_reproducer_has_every_fault_and_verb_that_has_shown_its_finding_even_if_time_runs_out(rounds):
    scenarios = [
        scenario for verb in ("upgrade", "destroy") for scenario in scenarios_of(verb, "kill", "ctrl-c", "disk-full")
    ]
    search = searched(
        scenarios, lambda request: broken() if has_a_fault(request.script) else PASSED, workers=20, rounds=rounds
    )
    (parts,) = search.reproducers.parts.values()
    assert {part.fault for part in parts} == {"kill", "ctrl-c", "disk-full"}
    assert {part.row for part in parts} == {"upgrade", "destroy"}
    assert len(parts) == 4


def test_a_known_finding_is_not_replayed_and_leaves_no_scenario_out():
    scenarios = scenarios_of(
        "upgrade", "kill", "ctrl-c", points=[Point("write", "~/notes", nth) for nth in range(1, 5)]
    )
    search = searched(scenarios, lambda _: broken(), workers=1, known={broken()[1].finding: "it is tracked"})
    assert (len(search.runs.played), search.findings.confirmed) == (len(scenarios), [])


def test_a_failure_after_a_history_is_shrunk_to_the_fewest_verbs():
    history = ("stop", "resize", "start")
    works_after = {("stop",): False, ("resize",): True, ("start",): True, ("stop", "resize"): False, history: True}
    shorter = histories.shorter_than(history, works_after)
    assert shorter == [(), ("resize",), ("start",), ("resize", "start")]
    (scenario,) = scenarios_of("upgrade", "kill")[1:]
    scenario.script = dataclasses.replace(scenario.script, history=history, shorter_histories=shorter)
    search = searched(
        [scenario],
        lambda request: broken() if "resize" in request.script.history and has_a_fault(request.script) else PASSED,
    )
    assert reproducer_of(search).history == ("resize",)


def test_a_bug_that_needs_no_fault_is_one_finding_and_hides_no_other():
    def judge(request):
        if asks_for(request.script, "destroy", "a volume"):
            return broken("destroy", "a volume")
        return broken() if "ctrl-c" in request.name and has_a_fault(request.script) else PASSED

    scenarios = scenarios_of("upgrade", "kill", "ctrl-c")
    script = dataclasses.replace(scenarios[0].script, steps=[run("upgrade")], reproducer_steps=None)
    baseline = PlannedScenario(row="upgrade", name=NO_FAULT, done="", script=script)
    baseline.result = Result(id="t/a", host="fake", verdict="failed", failure=broken("destroy", "a volume")[1])
    search = searched(scenarios, judge, baseline=baseline)
    assert [(each.scenario.failure.id, each.needs_no_fault) for each in search.findings.found] == [
        ("destroy", True),
        ("data", False),
    ]
    assert "interrupt" not in str(search.reproducers.parts[search.findings.found[0].id])


def test_a_slow_tool_that_only_missed_the_short_wait_is_not_blamed():
    scenarios = scenarios_of("upgrade", "kill")
    search = searched(
        scenarios, lambda request: broken("works") if (request.script.within or 30) < 30 else PASSED, slowest_start_s=1
    )
    assert (verdict(scenarios, search), search.findings.found) == ("passed", [])


@pytest.mark.parametrize(("promise", "failing_runs"), [("data", {0}), ("works", {0, 1})])
def test_a_failure_that_comes_only_now_and_then_is_no_pass(promise, failing_runs):
    """The first has nothing to do with the short wait, and the second shows in one replay with the whole wait."""
    scenarios, runs = scenarios_of("upgrade", "kill")[:1], itertools.count()
    search = searched(scenarios, lambda _: broken(promise) if next(runs) in failing_runs else PASSED, slowest_start_s=1)
    assert (verdict(scenarios, search), len(search.findings.found)) == ("inconclusive", 1)


@pytest.mark.parametrize(("failure", "tries"), [(broken()[1], 1), (Failure(message="the point was not reached"), 2)])
def test_an_inconclusive_scenario_is_tried_again_unless_it_asks_a_question(failure, tries):
    scenarios = scenarios_of("upgrade", "kill")[:1]
    search = searched(scenarios, lambda _: ("inconclusive", failure))
    assert (len(search.runs.played), verdict(scenarios, search)) == (tries, "inconclusive")


def test_it_can_stop_at_the_first_finding():
    scenarios = scenarios_of("upgrade")
    search = searched(
        scenarios, lambda request: broken() if has_a_fault(request.script) else PASSED, stops_at_first=True
    )
    assert (len(search.findings.confirmed), verdict(scenarios, search)) == (1, "failed")
    assert scenarios[-1].status == "untried"


OUTCOMES = [PASSED, PASSED, broken(), broken("census"), broken(verdict="inconclusive")]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.randoms(use_true_random=False), st.integers(1, 6), st.integers(1, 40), st.sampled_from([None, 1]), st.booleans()
)
def test_whatever_the_player_says_a_pass_and_a_finding_are_earned(chance, workers, rounds, slowest_start_s, reuses):
    said = []

    def judge(request):
        said.append((request, chance.choice(OUTCOMES)))
        return said[-1][1]

    scenarios = scenarios_of("upgrade", "kill", "power-cut")
    search = searched(scenarios, judge, slowest_start_s, workers=workers, rounds=rounds, reuses=reuses)
    for finding in search.findings.confirmed:
        assert sum(outcome[0] == "failed" for request, outcome in said if request.name.startswith("replay")) >= 2
        assert set(re.findall(r"'within': (\d+)", str(search.reproducers.parts[finding.id]))) <= {"30"}
    if verdict(scenarios, search) == "passed":
        last = {request.title: outcome for request, outcome in said if not request.is_a_replay}
        assert [last[scenario.title] for scenario in scenarios] == [PASSED] * len(scenarios)
    assert (verdict(scenarios, search) == "failed") == bool(search.findings.confirmed)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.randoms(use_true_random=False), st.integers(1, 8), st.booleans())
def test_whatever_cause_searches_say_each_failed_scenario_is_in_one_finding_and_no_known_one_takes_it_unasked(
    chance, workers, has_a_known_one
):
    known = {digest("half-done", "~/notes"): "it is tracked"} if has_a_known_one else {}
    recognised = set()

    def judge(request):
        suspects = chance.sample(["half-done", "unsynced"], chance.randint(0, 2))
        cause = chance.choice([None, *suspects]) if request.finds_the_cause else None
        recognised.update([request.title] if cause == "half-done" else [])
        promise = chance.choice(["data", "data", "data", "entry"])
        verdict, failure = broken(promise, cause=cause, suspects=suspects)
        failure.finding = failure.finding if cause else digest(promise, request.title.partition(" at ")[0])
        return verdict, failure

    scenarios = scenarios_of("upgrade", "kill", "ctrl-c", "power-cut")
    search = searched(scenarios, judge, workers=workers, cause_search_s=9, known=known)
    found = search.findings.found
    placed = [scenario for finding in found for scenario in finding.scenarios]
    assert sorted(map(id, placed)) == sorted(id(scenario) for scenario in scenarios if scenario.finding)
    assert all(scenario.finding == finding.id for finding in found for scenario in finding.scenarios)
    assert {finding.id for finding in found if finding.manifest} == {
        key for key, parts in search.reproducers.parts.items() if parts
    }
    assert {scenario.title for scenario in scenarios if scenario.finding in known} <= recognised
    assert search.findings.unfinished == 0


def test_each_planned_trial_is_the_one_that_its_manifest_would_be_read_as():
    """A finding's manifest is read from its steps, and has to show what the planned trial has shown."""
    points = [*POINTS, Point("write", "~/served", in_daemons=True), Point("api", "POST /x"), Point("helper", "git")]
    plain = Reference(target.load(PROFILE, "upgrade", None), None, points, [], True, True, True, INSTANCE)
    start = target.load(PROFILE, "start", None)
    recoveries = [each for fault in faults.BETWEEN_VERBS for each in planning.recoveries([start], fault, INSTANCE)]
    others = [dataclasses.replace(plain.target, is_upgraded=True), *recoveries]
    scenarios = [
        *(
            scenario
            for each in (plain.target, *others)
            for scenario in all_in(planning.in_a_verb(dataclasses.replace(plain, target=each)))
        ),
        *all_in(planning.against_a_rival(plain, "destroy")),
        *planning.before_a_verb(plain.target),
        *planning.between_verbs(start, dataclasses.replace(INSTANCE, has_a_previous_release=True), {}),
    ]
    for scenario in scenarios:
        script = scenario.script
        phases = {phase.name: list(map(as_instruction, phase.do)) for phase in script.phases()}
        read = trial_in(phases, script.set_up[-1].name if script.prior_fault else None)
        assert scenario.trial == dataclasses.replace(read, fault=dataclasses.replace(read.fault, name=scenario.kind)), (
            scenario.title
        )


def test_a_cut_in_a_boot_takes_over_no_host_that_cannot_watch_daemons():
    main = target.load(PROFILE, "status", None)
    scenarios = all_in(planning.in_a_boot(main, [Point("write", "~/served", in_daemons=True)]))
    assert {each.script.kind_of_host for each in scenarios} == {main.script.needing("daemon-tracing").kind_of_host}
    assert scenarios[0].script.kind_of_host != main.script.kind_of_host


def as_instruction(written):
    name, options = (written, {}) if isinstance(written, str) else next(iter(written.items()))
    return Instruction(name, options if isinstance(options, dict) else {"verb": options})
