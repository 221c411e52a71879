"""The order of a sweep's stories, its search and its shrinking. A function stands in for the player."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import BOXCTL

from outlast.faults.fault import Instance
from outlast.faults.points import Point
from outlast.model.results import Breach, Failure, Result
from outlast.player.scenario import load_profile
from outlast.run.listener import Listener
from outlast.sweep import findings, order, planning, target
from outlast.sweep.references import Reference
from outlast.sweep.search import Search

PROFILE = load_profile(BOXCTL)
INSTANCE = Instance(PROFILE, ["box"], has_processes=False)
IN_PLACE = Point("write", "~/notes", lasting=Point("write", "~/*"))
POINTS = [IN_PLACE, Point("rename", "~/.boxctl/boxes.json"), Point("end")]


def stories_of(verb, *names):
    reference = Reference(target.load(PROFILE, verb, None), POINTS, 0, True, True, INSTANCE)
    return [story for story in planning.in_a_verb(reference) if not names or story.name in names]


def broken(promise="data", subject="~/notes", verdict="failed", **more):
    breach = Breach(promise=promise, subject=subject, harm="lost data", **more)
    return verdict, Failure(phase="fault", probe="promises", id=promise, message="it is gone", breach=breach)


PASSED = ("passed", None)


def has_a_fault(script):
    return any("interrupt" in step.options or step.name == "power-cut" for step in script.steps)


def asks_for(script, promise, subject):
    is_waived = promise in script.waive or f"{promise}/{subject}" in script.waive
    return not is_waived and (script.promises is None or promise in script.promises)


class FakeRuns:
    def __init__(self, judge, session_size=3, sessions=1000):
        self.judge, self.session_size, self.sessions = judge, session_size, sessions
        self.played, self.guards = [], []

    @property
    def has_time(self):
        return self.sessions > 0

    def play(self, drafts):
        self.sessions -= 1
        self.played += drafts
        outcomes = [self.judge(draft) for draft in drafts]
        return [Result(id="t/a", host="fake", verdict=verdict, failure=failure) for verdict, failure in outcomes]

    def keep(self, draft, comment):
        self.guards.append(draft.script)
        return Path(draft.name)


def searched(stories, judge, slowest_start_s=None, stops_at_first=False, **options):
    search = Search(FakeRuns(judge, **options), Listener(), stops_at_first)
    if slowest_start_s is not None:
        search.allow_for(slowest_start_s)
    search.try_all(stories)
    return search


def verdict(stories, search):
    return findings.verdict(stories, search.causes, is_complete=not search.causes)


def test_one_of_each_fault_comes_first_and_then_the_cuts_around_the_registry():
    stories = [story for verb in ("create", "destroy") for story in stories_of(verb, "kill", "power-cut")]
    first, second, rest = (
        [(story.row, story.name, story.point.kind) for story in tier] for tier in order.in_order(stories, PROFILE)
    )
    assert first == [
        ("create", "power-cut", "end"),
        ("destroy", "power-cut", "end"),
        ("create", "kill", "rename"),
        ("destroy", "kill", "rename"),
    ]
    assert second == [("create", "power-cut", "rename"), ("destroy", "power-cut", "rename")]
    assert {kind for _, _, kind in rest} == {"write"}


def test_every_fault_between_verbs_and_the_contracts_that_nothing_else_covers_are_among_the_first():
    between = planning.between_verbs(target.load(PROFILE, "status", None), INSTANCE, {})
    first, second, rest = order.in_order([*planning.contracts(PROFILE, is_alone=False), *between], PROFILE)
    assert set(between) < set(first)
    assert (first[0].name, rest) == ("reboot", [])
    assert "status-tells-the-truth" in [story.name for story in first]
    assert "survives-reboot" in [story.name for story in second]


def test_a_guard_asks_for_one_promise_names_the_write_by_its_folder_and_drops_the_neighbour():
    stories = stories_of("upgrade", "kill")
    search = searched(stories, lambda draft: broken() if has_a_fault(draft.script) else PASSED, slowest_start_s=1)
    (guard,) = search.runs.guards
    assert (guard.promises, guard.neighbour, guard.within) == (["data"], None, None)
    assert guard.steps[0].options["interrupt"] == {"by": "KILL", "write": "~/*"}
    assert verdict(stories, search) == "failed"


def test_a_guard_keeps_what_the_failure_needs():
    def judge(draft):
        interrupt = draft.script.steps[0].options.get("interrupt", {})
        return broken() if draft.script.neighbour and interrupt.get("write") == "~/notes" else PASSED

    (guard,) = searched(stories_of("upgrade", "kill"), judge).runs.guards
    assert guard.neighbour
    assert guard.steps[0].options["interrupt"]["write"] == "~/notes"


def test_failures_are_grouped_by_their_identity_and_not_by_their_words():
    def judge(draft):
        if not has_a_fault(draft.script):
            return PASSED
        _, failure = broken(subject="~/other" if "destroy" in draft.name else "~/notes")
        return "failed", failure.model_copy(update={"message": draft.title})

    stories = [story for verb in ("upgrade", "start", "destroy") for story in stories_of(verb, "kill", "ctrl-c")]
    causes = searched(stories, judge, session_size=20).causes
    assert [{story.row for story in cause.stories} for cause in causes] == [{"upgrade", "start"}, {"destroy"}]


def test_a_wrong_guess_is_dropped_only_for_its_verb_and_subject():
    def judge(draft):
        is_wrong = "upgrade" in draft.name or has_a_fault(draft.script)
        return broken("census", is_learnt=True) if is_wrong and asks_for(draft.script, "census", "~/notes") else PASSED

    guessed, real = stories_of("upgrade", "kill"), stories_of("start", "kill")
    search = searched([*guessed, *real], judge, session_size=1)
    assert [(each.row, each.waiver) for each in search.dropped] == [("upgrade", "census/~/notes")]
    assert {story.status for story in guessed} == {"passed"}
    assert [cause.story.row for cause in search.causes if cause.manifest] == ["start"]


def test_a_bug_that_needs_no_fault_is_one_finding_and_hides_no_other():
    def judge(draft):
        if asks_for(draft.script, "destroy", "a volume"):
            return broken("destroy", "a volume")
        return broken() if "ctrl-c" in draft.name and has_a_fault(draft.script) else PASSED

    search = searched(stories_of("upgrade", "kill", "ctrl-c"), judge)
    assert [(cause.identity.check, cause.needs_no_fault) for cause in search.causes] == [
        ("destroy", True),
        ("data", False),
    ]
    assert not has_a_fault(search.runs.guards[0])


def test_a_slow_tool_that_only_missed_the_short_wait_is_not_blamed():
    stories = stories_of("upgrade", "kill")
    search = searched(stories, lambda draft: broken("works") if draft.script.within else PASSED, slowest_start_s=1)
    assert (verdict(stories, search), search.causes) == ("passed", [])


@pytest.mark.parametrize(("failure", "tries"), [(broken()[1], 1), (Failure(message="the point was not reached"), 2)])
def test_an_inconclusive_story_is_tried_again_unless_it_asks_a_question(failure, tries):
    stories = stories_of("upgrade", "kill")[:1]
    search = searched(stories, lambda _: ("inconclusive", failure))
    assert (len(search.runs.played), verdict(stories, search)) == (tries, "inconclusive")


def test_it_can_stop_at_the_first_finding():
    stories = stories_of("upgrade")
    search = searched(stories, lambda draft: broken() if has_a_fault(draft.script) else PASSED, stops_at_first=True)
    assert (len(search.runs.guards), verdict(stories, search)) == (1, "failed")
    assert stories[-1].status == "untried"


OUTCOMES = [PASSED, PASSED, broken(), broken("census", is_learnt=True), broken(verdict="inconclusive")]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.randoms(use_true_random=False), st.integers(1, 6), st.integers(1, 40), st.sampled_from([None, 1]))
def test_whatever_the_player_says_a_pass_and_a_finding_are_earned(chance, session_size, sessions, slowest_start_s):
    said = []

    def judge(draft):
        said.append((draft, chance.choice(OUTCOMES)))
        return said[-1][1]

    stories = stories_of("upgrade", "kill", "power-cut")
    search = searched(stories, judge, slowest_start_s, session_size=session_size, sessions=sessions)
    for guard in search.runs.guards:
        assert sum(outcome[0] == "failed" for draft, outcome in said if draft.name.startswith("replay")) >= 2
        assert guard.within is None
    if verdict(stories, search) == "passed":
        last = {draft.title: outcome for draft, outcome in said if not draft.name.startswith(("replay", "without"))}
        assert [last[story.title] for story in stories] == [PASSED] * len(stories)
    assert (verdict(stories, search) == "failed") == bool(search.runs.guards)
