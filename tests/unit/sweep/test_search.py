"""The order of a sweep's stories, its search and its shrinking. A function stands in for the player."""

import dataclasses
import math
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BOXCTL

from outlast.faults.fault import Instance, run
from outlast.faults.points import Point
from outlast.faults.reading import trial_in
from outlast.model.instructions import Instruction
from outlast.model.results import BreachId, Cause, Failure, Result, Settlement, finding_id
from outlast.player.scenario import load_profile
from outlast.run.listener import Listener
from outlast.sweep import findings, histories, planning, target
from outlast.sweep.guards import Guards
from outlast.sweep.order import Order
from outlast.sweep.planned import NO_FAULT, PlannedStory
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Priority, Queue, Tier
from outlast.sweep.references import Reference
from outlast.sweep.search import Search
from outlast.sweep.sharing import Sharing
from outlast.sweep.traces import Call

PROFILE = load_profile(BOXCTL)
INSTANCE = Instance(PROFILE, ["box"], has_processes=False)
IN_PLACE = Point("write", "~/notes", lasting=Point("write", "~/*"))
POINTS = [IN_PLACE, Point("rename", "~/.boxctl/boxes.json"), Point("end")]


def stories_of(verb, *names, points=POINTS):
    reference = Reference(target.load(PROFILE, verb, None), None, points, [], True, True, True, INSTANCE)
    return [story for story in planning.in_a_verb(reference) if not names or story.name in names]


def broken(promise="data", subject="~/notes", verdict="failed", cause=None, **more):
    breach = BreachId(promise=promise, subject=subject, harm="lost data", **more)
    failure = Failure(phase="fault", probe="promises", id=promise, message="it is gone", breach=breach)
    failure.cause = cause and Cause(kind=cause, subject="~/notes", sentence="", remedy="")
    failure.finding = finding_id(failure) if verdict == "failed" else None
    return verdict, failure


PASSED = ("passed", None)


def has_a_fault(script):
    return any("interrupt" in step.options or step.name == "power-cut" for step in script.steps)


def asks_for(script, promise, subject):
    is_waived = promise in script.waive or f"{promise}/{subject}" in script.waive
    return not is_waived and (script.promises is None or promise in script.promises)


class FakeRuns:
    """It plays `workers` drafts at a time, for `rounds` rounds. `state_of` says what a draft's fault leaves."""

    def __init__(self, judge, workers=3, rounds=math.inf, state_of=lambda _: None, has_time_to_spare=True):
        self.judge, self.workers, self.rounds, self.state_of = judge, workers, rounds, state_of
        self.budget = SimpleNamespace(has_time_to_spare=has_time_to_spare)
        self.played, self.running, self.judged = [], {}, {}

    @property
    def is_busy(self):
        return bool(self.running)

    def has_room(self, is_urgent):
        return self.rounds > 0 and len(self.running) < self.workers

    def start(self, draft):
        self.played.append(draft)
        state = self.state_of(draft) if draft.may_share else None
        judged_in = self.judged.get(state)
        verdict, failure = PASSED if judged_in else self.judge(draft)
        result = Result(id="t/a", host="fake", verdict=verdict, state=state, judged_in=judged_in)
        result.failure = failure and failure.model_copy()
        if verdict == "inconclusive" and failure.breach:
            result.settlements = [Settlement(id="question-1", message="", waivers=[], is_a_question=True)]
        self.running[len(self.played)] = result
        return len(self.played)

    def wait(self):
        self.rounds -= 1
        ended, self.running = self.running, {}
        return ended

    def note_judged(self, state, result):
        self.judged[state] = result.id


class UnwrittenGuards(Guards):
    def write(self, finding):
        return Path(finding.id)


def guard_of(search):
    """The script of the only finding's first story."""
    ((part, *_),) = search.guards.parts.values()
    written = (draft.script for draft in search.runs.played)
    return next(script for script in written if [phase.as_written() for phase in script.phases()] == part.phases)


def searched(stories, judge, slowest_start_s=None, stops_at_first=False, known=(), baseline=None, **options):
    runs = FakeRuns(judge, **options)
    search = Search(runs, Queue(runs), Listener(), Sharing(runs.note_judged), UnwrittenGuards(Path()), dict(known))
    if slowest_start_s is not None:
        search.allow_for(slowest_start_s)
    if baseline:
        search.take_in_reference(baseline)
    search.add(dict.fromkeys(stories, Priority(Tier.REST)))
    search.queue.work(lambda: stops_at_first and bool(search.confirmed))
    return search


def verdict(stories, search):
    found = [SimpleNamespace(status="new" if each.manifest else "unconfirmed") for each in search.found]
    return findings.verdict(stories, found, is_complete=True)


def in_order(*groups, predictions=()):
    order, priorities = Order("~/.boxctl/boxes.json"), {}
    for stories in groups:
        priorities |= order.of_a_verb(stories, predictions)
    return sorted(priorities, key=priorities.get)


def test_what_is_predicted_goes_first():
    points = [Point("write", f"~/{name}", place=place) for place, name in enumerate("abc")]
    prediction = Prediction(("kill",), Call(1, "write", "~/b", "tool", in_daemon=False), "~/b")
    first = in_order(stories_of("upgrade", points=points), predictions=[prediction])[0]
    assert (first.name, first.point) == ("kill", points[1])


def test_a_place_that_only_one_verb_has_goes_before_a_second_try_at_any_other():
    cache = [Point("write", "~/cache", nth, stands_for_its_like=nth == 1) for nth in (1, 2)]
    ordered = in_order(stories_of("upgrade"), stories_of("destroy", points=[*cache, *POINTS]))
    places = [(story.row, story.point.pattern) for story in ordered]
    second_try = [number for number, story in enumerate(ordered) if (story.row, story.name) == ("upgrade", "kill")][1]
    assert places.index(("destroy", "~/cache")) < second_try
    like_calls = [story for story in ordered if story.point is cache[1]]
    assert ordered[-len(like_calls) :] == like_calls


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=6), min_size=1, max_size=3))
def test_every_verb_fault_and_place_has_a_story_before_any_story_that_adds_none(files_by_verb):
    groups = [
        stories_of(verb, points=[Point("write", f"~/{name}", nth) for nth, name in enumerate(files, 1)])
        for verb, files in zip(("upgrade", "start", "destroy"), files_by_verb, strict=False)
    ]
    ordered = in_order(*groups)
    assert len(ordered) == sum(map(len, groups))
    traits = [{story.row, story.name, story.point.pattern} for story in ordered]
    everything = set().union(*traits)
    assert set().union(*traits[: len(everything)]) == everything


def test_every_fault_between_verbs_and_the_contracts_that_nothing_else_covers_are_among_the_first():
    between = planning.between_verbs(target.load(PROFILE, "status", None), INSTANCE, {})
    tiers = {
        story.name: Order(None).of_the_tool(story).tier for story in [*planning.contracts(PROFILE, False), *between]
    }
    assert {tiers[story.name] for story in between} == {tiers["status-tells-the-truth"]} == {Tier.NEW}
    assert tiers["survives-reboot"] == Tier.REST


def test_a_state_that_has_passed_is_shared_and_the_first_to_share_it_is_audited():
    stories = stories_of("upgrade", "kill", "ctrl-c")
    search = searched(stories, lambda _: PASSED, workers=1, state_of=lambda _: "one state")
    assert [story.status for story in stories] == ["passed", "passed", "shared", "shared"]
    assert (search.sharing.audits, verdict(stories, search)) == (1, "passed")


def test_an_audit_that_fails_ends_all_sharing_and_takes_back_what_was_shared():
    def judge(draft):
        return broken() if "ctrl-c" in draft.name and has_a_fault(draft.script) else PASSED

    stories = [*stories_of("upgrade", "kill"), *stories_of("upgrade", "ctrl-c", "disk-full")[::-1]]
    search = searched(stories, judge, workers=2, state_of=lambda _: "one state")
    assert "ctrl-c" in search.sharing.why_off
    assert "shared" not in {story.status for story in stories}
    assert verdict(stories, search) == "failed"


def test_a_failure_is_never_shared():
    stories = stories_of("upgrade", "kill", "ctrl-c")
    searched(stories, lambda _: broken(verdict="inconclusive"), workers=1, state_of=lambda _: "one state")
    assert {story.status for story in stories} == {"inconclusive"}


def test_with_little_time_a_story_waits_in_full_and_its_one_replay_is_of_the_whole_story():
    def judge(draft):
        return broken() if has_a_fault(draft.script) else PASSED

    search = searched(stories_of("upgrade", "kill")[1:], judge, slowest_start_s=1, has_time_to_spare=False)
    assert search.runs.played[0].script.within is None
    assert guard_of(search) == dataclasses.replace(search.runs.played[0].script, within=30)


def test_a_guard_asks_for_one_promise_names_the_write_by_its_folder_and_drops_the_neighbour():
    stories = stories_of("upgrade", "kill")
    search = searched(stories, lambda draft: broken() if has_a_fault(draft.script) else PASSED, slowest_start_s=1)
    guard = guard_of(search)
    assert (guard.promises, guard.neighbour, guard.within) == (["data"], None, 30)
    assert guard.steps[0].options["interrupt"] == {"by": "KILL", "write": "~/*"}
    assert verdict(stories, search) == "failed"


def test_a_guard_keeps_what_the_failure_needs():
    def judge(draft):
        interrupt = draft.script.steps[0].options.get("interrupt", {})
        return broken() if draft.script.neighbour and interrupt.get("write") == "~/notes" else PASSED

    guard = guard_of(searched(stories_of("upgrade", "kill"), judge))
    assert guard.neighbour
    assert guard.steps[0].options["interrupt"]["write"] == "~/notes"


def test_failures_are_grouped_by_their_identity_and_not_by_their_words():
    def judge(draft):
        if not has_a_fault(draft.script):
            return PASSED
        _, failure = broken(subject="~/other" if "destroy" in draft.name else "~/notes")
        return "failed", failure.model_copy(update={"message": draft.title})

    stories = [story for verb in ("upgrade", "start", "destroy") for story in stories_of(verb, "kill", "ctrl-c")]
    causes = searched(stories, judge, workers=20).found
    assert [{story.row for story in cause.stories} for cause in causes] == [{"upgrade", "start"}, {"destroy"}]


def test_one_symptom_with_two_causes_is_two_findings_and_two_symptoms_of_one_cause_are_one():
    def judge(draft):
        if not has_a_fault(draft.script):
            return PASSED
        promise = "entry" if "ctrl-c" in draft.name else "data"
        return broken(promise, cause="unsynced" if "power-cut" in draft.name else "in-place")

    found = searched(stories_of("upgrade", "kill", "ctrl-c", "power-cut"), judge, workers=20).found
    faults = {each.id.rpartition("-")[0]: {story.name for story in each.stories} for each in found}
    assert faults == {"in-place": {"kill", "ctrl-c"}, "unsynced": {"power-cut"}}


@pytest.mark.parametrize("rounds", [2, math.inf])
def test_a_guard_has_every_fault_and_verb_that_has_shown_its_finding_even_if_time_runs_out(rounds):
    stories = [story for verb in ("upgrade", "destroy") for story in stories_of(verb, "kill", "ctrl-c", "disk-full")]
    search = searched(
        stories, lambda draft: broken() if has_a_fault(draft.script) else PASSED, workers=20, rounds=rounds
    )
    (parts,) = search.guards.parts.values()
    assert {part.fault for part in parts} == {"kill", "ctrl-c", "disk-full"}
    assert {part.row for part in parts} == {"upgrade", "destroy"}
    assert len(parts) == 4


def test_a_known_finding_is_not_replayed_and_leaves_no_story_out():
    stories = stories_of("upgrade", "kill", "ctrl-c", points=[Point("write", "~/notes", nth) for nth in range(1, 5)])
    search = searched(stories, lambda _: broken(), workers=1, known={broken()[1].finding: "it is tracked"})
    assert (len(search.runs.played), search.confirmed) == (len(stories), [])


def test_a_failure_after_a_history_is_shrunk_to_the_fewest_verbs():
    history = ("stop", "resize", "start")
    works_after = {("stop",): False, ("resize",): True, ("start",): True, ("stop", "resize"): False, history: True}
    shorter = histories.shorter_than(history, works_after)
    assert shorter == [(), ("resize",), ("start",), ("resize", "start")]
    (story,) = stories_of("upgrade", "kill")[1:]
    story.script = dataclasses.replace(story.script, history=history, shorter_histories=shorter)
    search = searched(
        [story], lambda draft: broken() if "resize" in draft.script.history and has_a_fault(draft.script) else PASSED
    )
    assert guard_of(search).history == ("resize",)


def test_a_bug_that_needs_no_fault_is_one_finding_and_hides_no_other():
    def judge(draft):
        if asks_for(draft.script, "destroy", "a volume"):
            return broken("destroy", "a volume")
        return broken() if "ctrl-c" in draft.name and has_a_fault(draft.script) else PASSED

    stories = stories_of("upgrade", "kill", "ctrl-c")
    script = dataclasses.replace(stories[0].script, steps=[run("upgrade")], guard_steps=None)
    baseline = PlannedStory(row="upgrade", name=NO_FAULT, done="", script=script)
    baseline.result = Result(id="t/a", host="fake", verdict="failed", failure=broken("destroy", "a volume")[1])
    search = searched(stories, judge, baseline=baseline)
    assert [(each.story.failure.id, each.needs_no_fault) for each in search.found] == [
        ("destroy", True),
        ("data", False),
    ]
    assert "interrupt" not in str(search.guards.parts[search.found[0].id])


def test_a_slow_tool_that_only_missed_the_short_wait_is_not_blamed():
    stories = stories_of("upgrade", "kill")
    search = searched(
        stories, lambda draft: broken("works") if (draft.script.within or 30) < 30 else PASSED, slowest_start_s=1
    )
    assert (verdict(stories, search), search.found) == ("passed", [])


@pytest.mark.parametrize(("failure", "tries"), [(broken()[1], 1), (Failure(message="the point was not reached"), 2)])
def test_an_inconclusive_story_is_tried_again_unless_it_asks_a_question(failure, tries):
    stories = stories_of("upgrade", "kill")[:1]
    search = searched(stories, lambda _: ("inconclusive", failure))
    assert (len(search.runs.played), verdict(stories, search)) == (tries, "inconclusive")


def test_it_can_stop_at_the_first_finding():
    stories = stories_of("upgrade")
    search = searched(stories, lambda draft: broken() if has_a_fault(draft.script) else PASSED, stops_at_first=True)
    assert (len(search.confirmed), verdict(stories, search)) == (1, "failed")
    assert stories[-1].status == "untried"


OUTCOMES = [PASSED, PASSED, broken(), broken("census"), broken(verdict="inconclusive")]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.randoms(use_true_random=False), st.integers(1, 6), st.integers(1, 40), st.sampled_from([None, 1]))
def test_whatever_the_player_says_a_pass_and_a_finding_are_earned(chance, workers, rounds, slowest_start_s):
    said = []

    def judge(draft):
        said.append((draft, chance.choice(OUTCOMES)))
        return said[-1][1]

    stories = stories_of("upgrade", "kill", "power-cut")
    search = searched(stories, judge, slowest_start_s, workers=workers, rounds=rounds)
    for finding in search.confirmed:
        assert sum(outcome[0] == "failed" for draft, outcome in said if draft.name.startswith("replay")) >= 2
        assert set(re.findall(r"'within': (\d+)", str(search.guards.parts[finding.id]))) <= {"30"}
    if verdict(stories, search) == "passed":
        last = {draft.title: outcome for draft, outcome in said if not draft.is_a_replay}
        assert [last[story.title] for story in stories] == [PASSED] * len(stories)
    assert (verdict(stories, search) == "failed") == bool(search.confirmed)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.randoms(use_true_random=False), st.integers(1, 6))
def test_where_the_state_decides_the_verdict_sharing_changes_no_storys_verdict(chance, workers):
    stories = stories_of("upgrade", "kill", "ctrl-c", "power-cut", "disk-full")
    states = {story.title: chance.choice("abcd") for story in stories}

    def judge(draft):
        return broken(subject=draft.title) if states[draft.title] == "a" and has_a_fault(draft.script) else PASSED

    search = searched(stories, judge, workers=workers, state_of=lambda draft: states[draft.title])
    assert search.sharing.is_on
    assert all((story.status == "failed") == (states[story.title] == "a") for story in stories if story.result)


def test_each_planned_trial_is_the_one_that_its_manifest_would_be_read_as():
    """A finding's manifest is read from its steps, and has to show what the planned trial has shown."""
    points = [*POINTS, Point("write", "~/served", in_daemons=True), Point("api", "POST /x"), Point("helper", "git")]
    plain = Reference(target.load(PROFILE, "upgrade", None), None, points, [], True, True, True, INSTANCE)
    start = target.load(PROFILE, "start", None)
    others = [dataclasses.replace(plain.target, is_upgraded=True), *planning.recoveries(start, INSTANCE)]
    stories = [
        *(
            story
            for each in (plain.target, *others)
            for story in planning.in_a_verb(dataclasses.replace(plain, target=each))
        ),
        *planning.against_a_rival(plain, "destroy"),
        *planning.before_a_verb(plain.target),
        *planning.between_verbs(start, dataclasses.replace(INSTANCE, has_a_previous_release=True), {}),
    ]
    for story in stories:
        script = story.script
        phases = {phase.name: list(map(as_instruction, phase.do)) for phase in script.phases()}
        read = trial_in(phases, script.set_up[-1].name if script.setback else None)
        assert story.trial == dataclasses.replace(read, fault=dataclasses.replace(read.fault, name=story.kind)), (
            story.title
        )


def as_instruction(written):
    name, options = (written, {}) if isinstance(written, str) else next(iter(written.items()))
    return Instruction(name, options if isinstance(options, dict) else {"verb": options})
