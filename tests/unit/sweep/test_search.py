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
from outlast.sweep.guards import Guards
from outlast.sweep.known import Known
from outlast.sweep.memory import Memory, Shard
from outlast.sweep.order import Order
from outlast.sweep.planned import NO_FAULT, PlannedStory
from outlast.sweep.points import numbered
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Priority, Queue, Stage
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
    return [series.story_at(point) for series in every for point in series.points]


def reference_of(verb, points=POINTS):
    return Reference(target.load(PROFILE, verb, None), None, numbered(points), [], True, True, True, INSTANCE)


def stories_of(verb, *names, points=POINTS):
    stories = all_in(planning.in_a_verb(reference_of(verb, points)))
    return [story for story in stories if not names or story.name in names]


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
        self, judge, workers=3, rounds=math.inf, recovery_of=str, has_time_to_spare=True, reuses=False, inquiry_s=None
    ):
        self.is_on_disposable_hosts = inquiry_s is not None
        self.judge, self.workers, self.rounds, self.recovery_of = judge, workers, rounds, recovery_of
        self.budget = SimpleNamespace(has_time_to_spare=has_time_to_spare, seconds_for_an_inquiry=inquiry_s)
        self.used_hosts = UsedHosts(is_on=reuses)
        self.played, self.running, self.kept = [], {}, set()

    @property
    def is_busy(self):
        return bool(self.running)

    def has_room(self, is_urgent):
        return self.rounds > 0 and len(self.running) < self.workers

    def start(self, draft):
        """The judge is given the script with all that its host has played before it."""
        self.played.append(draft)
        folder = str(len(self.played))
        common_phases, earlier = self.used_hosts.assign(draft, folder, self.kept)
        self.kept.discard(earlier)
        result = Result(id="t/a", host="fake", verdict="passed", folder=folder, host_used_by=earlier)
        result.has_left_its_instance = draft.may_leave_its_instance
        whole = draft.script.after(self.used_hosts.played_before(result)) if earlier else draft.script
        result.verdict, failure = self.judge(dataclasses.replace(draft, script=whole))
        result.failure, result.recovery = failure and failure.model_copy(), self.recovery_of(draft)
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


class UnwrittenGuards(Guards):
    def write(self, finding):
        return Path(finding.id)


def guard_of(search):
    """The script of the only finding's first story."""
    ((part, *_),) = search.guards.parts.values()
    written = (draft.script for draft in search.runs.played)
    return next(script for script in written if [phase.as_written() for phase in script.phases()] == part.phases)


def new_search(judge, known=(), **options):
    runs = FakeRuns(judge, **options)
    queue, guards = Queue(runs), UnwrittenGuards(Path())
    return Search(runs, queue, Listener(), guards, Known([], NO_MEMORY, queue, guards, reasons=dict(known)))


def searched(stories, judge, slowest_start_s=None, stops_at_first=False, baseline=None, **options):
    search = new_search(judge, **options)
    if slowest_start_s is not None:
        search.allow_for(slowest_start_s)
    if baseline:
        search.take_in_reference(baseline)
    for story in stories:
        search.start(story, Priority(Stage.REST))
    search.queue.work(lambda: stops_at_first and bool(search.findings.confirmed))
    return search


def verdict(stories, search):
    found = [SimpleNamespace(status="new" if each.manifest else "unconfirmed") for each in search.findings.found]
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
        story.name: Order(None).of_the_tool(story).stage for story in [*planning.contracts(PROFILE, False), *between]
    }
    assert {tiers[story.name] for story in between} == {tiers["status-tells-the-truth"]} == {Stage.NEW}
    assert tiers["survives-reboot"] == Stage.REST


def test_every_verb_has_a_kill_a_cut_and_a_reboot_before_any_has_more():
    points = [Point("write", f"~/{name}") for name in "abcde"] + [Point("end")]
    ordered = in_order(*(stories_of(verb, points=points) for verb in ("upgrade", "destroy")))
    firsts = {"kill at write ~/c", "power-cut after it has returned", "reboot after it has returned"}
    assert {story.title for story in ordered[:6]} == {
        f"{verb}: {each}" for verb in ("upgrade", "destroy") for each in firsts
    }


def has_played(script, words):
    return any(words in str(phase.do) for phase in script.earlier)


def test_a_failure_that_needs_what_its_host_had_played_is_confirmed_with_the_last_few_of_those():
    def judge(draft):
        return broken() if "power-cut" in draft.name and has_played(draft.script, "INT") else PASSED

    stories = stories_of("upgrade", "kill") + stories_of("upgrade", "ctrl-c") + stories_of("upgrade", "power-cut")[:1]
    search = searched(stories, judge, workers=1, reuses=True)
    assert [phase.name for phase in guard_of(search).earlier] == ["instance-1", "fault-1", "tidy-1"]
    assert verdict(stories, search) == "failed"


def test_a_failure_on_a_used_host_that_shows_alone_has_no_history():
    stories = stories_of("upgrade", "kill", "ctrl-c")
    search = searched(stories, lambda draft: broken() if "ctrl-c" in draft.name else PASSED, workers=1, reuses=True)
    assert search.findings.found[0].story.result.host_used_by
    assert not guard_of(search).earlier


def test_a_question_that_only_a_used_host_raises_is_settled_by_a_new_one():
    stories = stories_of("upgrade", "kill")
    question = broken(verdict="inconclusive")
    search = searched(stories, lambda draft: question if draft.script.earlier else PASSED, workers=1, reuses=True)
    assert (len(search.runs.played), verdict(stories, search)) == (3, "passed")


def pair():
    return stories_of("create", "kill")[:1] + stories_of("destroy", "kill")[:1]


def test_a_story_that_has_left_its_instance_counts_only_once_the_taker_has_passed():
    stories = pair()
    search = searched(stories, lambda _: PASSED, workers=1, reuses=True)
    assert [draft.takes_the_instance_of for draft in search.runs.played] == [None, "1"]
    assert verdict(stories, search) == "passed"
    stories = pair()
    searched(stories, lambda _: PASSED, workers=1, reuses=True, rounds=1)
    assert [story.status for story in stories] == ["untried", "untried"]


def test_if_the_taker_does_not_pass_on_that_instance_the_first_story_is_played_whole():
    stories = pair()
    question = broken(verdict="inconclusive")
    search = searched(stories, lambda draft: question if draft.script.earlier else PASSED, workers=1, reuses=True)
    assert [draft.may_leave_its_instance for draft in search.runs.played if "create" in draft.name][:2] == [True, False]
    assert not stories[0].result.has_left_its_instance


def test_a_failure_that_needs_the_recovered_instance_has_a_guard_that_neither_destroys_nor_makes_it_between():
    def judge(draft):
        return broken() if draft.script.earlier and not has_played(draft.script, "'destroy'") else PASSED

    guard = guard_of(searched(pair(), judge, workers=1, reuses=True))
    phases = {phase.name: phase for phase in guard.phases()}
    assert list(phases) == ["neighbour", "fault-1", "instance", "fault"]
    assert "destroy" not in phases["fault-1"].expect[0]["promise"]
    assert phases["instance"].do == ["put-data"]


def test_a_point_that_a_new_host_does_not_reach_is_tried_by_its_count():
    unreached = ("inconclusive", Failure(message="the point was not reached"))
    stories = stories_of("upgrade", "kill", points=[Point("unlink", "~/a/b/c", loose=Point("unlink", "~/a/*", 2))])
    search = searched(stories, lambda draft: unreached if "~/a/b/c" in str(draft.script.steps) else PASSED)
    assert (len(search.runs.played), verdict(stories, search)) == (2, "passed")


def swept_class(size, judge, recovery_of, shortcuts=True):
    points = [Point("write", "~/big", nth, place=nth, classes=Classes(0, 0, 0)) for nth in range(1, size + 1)]
    search = new_search(lambda draft: judge(nth_of(draft)), recovery_of=lambda draft: recovery_of(nth_of(draft)))
    agenda = Agenda(search, Order(None), NO_MEMORY, Shard(), ["ctrl-c"], shortcuts)
    agenda.add_series(planning.in_a_verb(reference_of("upgrade", points)))
    search.queue.work(lambda: False)
    (summary,) = grids.summaries(agenda.stories, {})["upgrade"].values()
    return sorted(story.number for story in agenda.stories), summary, verdict(agenda.stories, search)


def nth_of(draft):
    return int(re.findall(r"number (\d+)", draft.title + " number 1")[0])


def test_a_class_whose_ends_recover_alike_is_sampled_and_never_called_passed():
    played, summary, said = swept_class(500, lambda _: PASSED, lambda _: "alike")
    assert (played, summary.status, summary.sampled, summary.total, said) == ([1, 500], "sampled", 498, 500, "passed")
    played, summary, _ = swept_class(20, lambda _: PASSED, lambda _: "alike", shortcuts=False)
    assert (len(played), summary.status) == (20, "passed")


@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(st.integers(2, 199), st.integers(0, 5))
def test_a_bug_that_lies_where_the_recovery_changes_is_found_with_few_stories(start, length):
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
    assert (len(agenda.stories), verdict(agenda.stories, search)) == (count, "passed")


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
    causes = searched(stories, judge, workers=20).findings.found
    assert [{story.row for story in cause.stories} for cause in causes] == [{"upgrade", "start"}, {"destroy"}]


def with_two_causes(draft):
    """Only an inquiry names a cause."""
    if not has_a_fault(draft.script):
        return PASSED
    kind = "unsynced" if "power-cut" in draft.name else "half-done"
    promise = "entry" if "ctrl-c" in draft.name else "data"
    return broken(promise, cause=kind if draft.is_an_inquiry else None, suspects=[kind])


@pytest.mark.parametrize("workers", [1, 3, 20])
def test_one_symptom_with_two_causes_is_two_findings_and_two_symptoms_of_one_cause_are_one(workers):
    search = searched(
        stories_of("upgrade", "kill", "ctrl-c", "power-cut"), with_two_causes, workers=workers, inquiry_s=9
    )
    faults = {each.cause.kind: {story.name for story in each.stories} for each in search.findings.found}
    assert faults == {"half-done": {"kill", "ctrl-c"}, "unsynced": {"power-cut"}}
    assert {each.id for each in search.findings.found} == set(search.guards.parts)
    assert all(story.finding == each.cause.id for each in search.findings.found for story in each.stories)


def test_with_no_time_for_an_inquiry_a_finding_stands_without_its_cause():
    search = searched(stories_of("upgrade", "kill"), with_two_causes, inquiry_s=0)
    assert [(each.cause, bool(each.manifest)) for each in search.findings.found] == [(None, True)]
    assert not any(draft.is_an_inquiry for draft in search.runs.played)


def test_a_finding_is_told_before_its_cause():
    search, told = new_search(with_two_causes, inquiry_s=9), []
    search.listener.found = lambda _: told.append(any(draft.is_an_inquiry for draft in search.runs.played))
    search.listener.explained = lambda finding, _: told.append(finding)
    search.start(stories_of("upgrade", "kill")[0], Priority(Stage.REST))
    search.queue.work(lambda: False)
    assert told == [False, digest("half-done", "~/notes")]


def test_of_the_stories_of_one_cause_the_one_that_holds_on_default_ext4_is_reported():
    def judge(draft):
        verdict, failure = with_two_causes(draft)
        if failure:
            failure.holds_on = {"ext4": "power-cut-all" in draft.name}
        return verdict, failure

    stories = sorted(stories_of("upgrade", "power-cut", "power-cut-all"), key=lambda story: story.name)
    (finding,) = searched(stories, judge, workers=1, inquiry_s=9).findings.found
    assert (finding.story.name, finding.as_reported().holds_on) == ("power-cut-all", {"ext4": True})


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
    assert (len(search.runs.played), search.findings.confirmed) == (len(stories), [])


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
    assert [(each.story.failure.id, each.needs_no_fault) for each in search.findings.found] == [
        ("destroy", True),
        ("data", False),
    ]
    assert "interrupt" not in str(search.guards.parts[search.findings.found[0].id])


def test_a_slow_tool_that_only_missed_the_short_wait_is_not_blamed():
    stories = stories_of("upgrade", "kill")
    search = searched(
        stories, lambda draft: broken("works") if (draft.script.within or 30) < 30 else PASSED, slowest_start_s=1
    )
    assert (verdict(stories, search), search.findings.found) == ("passed", [])


@pytest.mark.parametrize(("failure", "tries"), [(broken()[1], 1), (Failure(message="the point was not reached"), 2)])
def test_an_inconclusive_story_is_tried_again_unless_it_asks_a_question(failure, tries):
    stories = stories_of("upgrade", "kill")[:1]
    search = searched(stories, lambda _: ("inconclusive", failure))
    assert (len(search.runs.played), verdict(stories, search)) == (tries, "inconclusive")


def test_it_can_stop_at_the_first_finding():
    stories = stories_of("upgrade")
    search = searched(stories, lambda draft: broken() if has_a_fault(draft.script) else PASSED, stops_at_first=True)
    assert (len(search.findings.confirmed), verdict(stories, search)) == (1, "failed")
    assert stories[-1].status == "untried"


OUTCOMES = [PASSED, PASSED, broken(), broken("census"), broken(verdict="inconclusive")]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.randoms(use_true_random=False), st.integers(1, 6), st.integers(1, 40), st.sampled_from([None, 1]), st.booleans()
)
def test_whatever_the_player_says_a_pass_and_a_finding_are_earned(chance, workers, rounds, slowest_start_s, reuses):
    said = []

    def judge(draft):
        said.append((draft, chance.choice(OUTCOMES)))
        return said[-1][1]

    stories = stories_of("upgrade", "kill", "power-cut")
    search = searched(stories, judge, slowest_start_s, workers=workers, rounds=rounds, reuses=reuses)
    for finding in search.findings.confirmed:
        assert sum(outcome[0] == "failed" for draft, outcome in said if draft.name.startswith("replay")) >= 2
        assert set(re.findall(r"'within': (\d+)", str(search.guards.parts[finding.id]))) <= {"30"}
    if verdict(stories, search) == "passed":
        last = {draft.title: outcome for draft, outcome in said if not draft.is_a_replay}
        assert [last[story.title] for story in stories] == [PASSED] * len(stories)
    assert (verdict(stories, search) == "failed") == bool(search.findings.confirmed)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.randoms(use_true_random=False), st.integers(1, 8), st.booleans())
def test_whatever_inquiries_say_each_failed_story_is_in_one_finding_and_no_known_one_takes_it_unasked(
    chance, workers, has_a_known_one
):
    known = {digest("half-done", "~/notes"): "it is tracked"} if has_a_known_one else {}
    recognised = set()

    def judge(draft):
        suspects = chance.sample(["half-done", "unsynced"], chance.randint(0, 2))
        cause = chance.choice([None, *suspects]) if draft.is_an_inquiry else None
        recognised.update([draft.title] if cause == "half-done" else [])
        promise = chance.choice(["data", "data", "data", "entry"])
        verdict, failure = broken(promise, cause=cause, suspects=suspects)
        failure.finding = failure.finding if cause else digest(promise, draft.title.partition(" at ")[0])
        return verdict, failure

    stories = stories_of("upgrade", "kill", "ctrl-c", "power-cut")
    search = searched(stories, judge, workers=workers, inquiry_s=9, known=known)
    found = search.findings.found
    placed = [story for finding in found for story in finding.stories]
    assert sorted(map(id, placed)) == sorted(id(story) for story in stories if story.finding)
    assert all(story.finding == finding.id for finding in found for story in finding.stories)
    assert {finding.id for finding in found if finding.manifest} == {
        key for key, parts in search.guards.parts.items() if parts
    }
    assert {story.title for story in stories if story.finding in known} <= recognised
    assert search.findings.unfinished == 0


def test_each_planned_trial_is_the_one_that_its_manifest_would_be_read_as():
    """A finding's manifest is read from its steps, and has to show what the planned trial has shown."""
    points = [*POINTS, Point("write", "~/served", in_daemons=True), Point("api", "POST /x"), Point("helper", "git")]
    plain = Reference(target.load(PROFILE, "upgrade", None), None, points, [], True, True, True, INSTANCE)
    start = target.load(PROFILE, "start", None)
    recoveries = [each for fault in faults.BETWEEN_VERBS for each in planning.recoveries([start], fault, INSTANCE)]
    others = [dataclasses.replace(plain.target, is_upgraded=True), *recoveries]
    stories = [
        *(
            story
            for each in (plain.target, *others)
            for story in all_in(planning.in_a_verb(dataclasses.replace(plain, target=each)))
        ),
        *all_in(planning.against_a_rival(plain, "destroy")),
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
