"""The parts of proving a cause that need no host: bisecting over files, and ids that do not depend on chance."""

import itertools
import random
import string
import time
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from outlast.causes import narrowing
from outlast.files.catalogue import KnownFailure
from outlast.judge import noise
from outlast.model.files import is_at_or_below
from outlast.model.results import BreachId, digest
from outlast.player.outcome import ExpectedFailure, Outcome
from outlast.player.problems import Problem
from outlast.sweep import findings
from outlast.sweep.budget import Budget

FILES = st.sets(st.lists(st.sampled_from("abcd"), min_size=1, max_size=4).map(lambda parts: f"/{'/'.join(parts)}.x"))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(FILES.filter(bool), st.randoms(use_true_random=False))
def test_the_one_file_that_matters_is_found_whatever_is_tried_first(files, chance):
    culprit, likely, tried = chance.choice(sorted(files)), chance.sample(sorted(files), 1), []

    def cures(paths):
        tried.append(paths)
        return culprit in paths

    assert narrowing.fewest(sorted(files), likely, cures) == [culprit]
    assert len(tried) <= 2 + 2 * 3 * culprit.count("/")


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(FILES, st.randoms(use_true_random=False))
def test_whatever_the_replays_say_only_files_that_have_cured_it_are_named(files, chance):
    passed = []

    def cures(paths):
        passed.extend([sorted(paths)] if (passes := chance.random() < 0.6) else [])
        return passes

    found = narrowing.fewest(sorted(files), [], cures)
    assert not found or sorted(found) in passed


def test_a_new_folder_is_named_only_if_nothing_in_it_will_do():
    paths = ["/h/new", "/h/new/a", "/h/new/lock", "/h/other"]
    assert narrowing.fewest(paths, [], lambda some: "/h/new" in some) == ["/h/new"]
    assert narrowing.fewest(paths, [], lambda some: any(is_at_or_below("/h/new/lock", each) for each in some)) == [
        "/h/new/lock"
    ]


def test_of_a_few_files_that_are_needed_together_no_bystander_is_named():
    assert narrowing.fewest(["/a", "/b", "/c", "/d"], [], lambda some: {"/a", "/d"} <= set(some)) == ["/a", "/d"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda chance: f"snap-{uuid.UUID(int=chance.getrandbits(128))}",
        lambda chance: f"{chance.getrandbits(64):016x}.json",
        lambda chance: ".tmp" + "".join(chance.choices(string.ascii_letters + string.digits, k=6)),
        lambda chance: "".join(chance.choices(string.ascii_letters + string.digits + "-_", k=21)),
        lambda chance: f"state.{chance.randrange(300, 99999)}",
    ],
)
def test_a_name_that_is_drawn_by_chance_has_one_shape(draw):
    chance = random.Random(1)
    assert len({noise.shape_of(f"~/.cache/{draw(chance)}/data") for _ in range(300)}) == 1


@pytest.mark.parametrize("path", ["~/.x/db.sqlite3", "~/LevelDB/CURRENT", "~/uv/python3.11/site-packages/NAME.json"])
def test_a_name_that_a_person_has_chosen_is_kept(path):
    assert noise.shape_of(path) == path


def left_behind(name):
    breach = BreachId(promise="destroy", subject=f"~/lib/{name}/main.sh", harm="leftovers")
    return Problem("failed", "", "fault", "promise", "destroy", breach=breach)


@pytest.mark.parametrize(
    ("name", "other", "are_alike"),
    [
        (".NAME-Izucnuuj", ".NAME-A1pwPh1S", True),
        (".NAME-A1pwPh1S", ".NAME-eNHjmLDp", True),
        (".NAME-settings", ".NAME-packages", False),
        (".NAME-config", ".NAME-A1pwPh1S", False),
        (".NAME-Izucnuuj", ".NAME-A1pwPh1S.old", False),
        ("old-Izucnuuj", "new-A1pwPh1S", False),
    ],
)
def test_a_replay_shows_the_same_failure_even_if_one_draw_looks_like_a_word(name, other, are_alike):
    for ours, theirs in itertools.permutations([left_behind(name), left_behind(other)]):
        assert ours.is_among([theirs]) == are_alike
        assert findings.look_alike(ours.as_failure(), theirs.as_failure()) == are_alike


def failure(promise="entry", fault="power-cut", possible_ids=()):
    breach = BreachId(promise=promise, subject="the registry", harm="lost data")
    return Problem("failed", "", "fault", "promise", promise, breach=breach, fault=fault, possible_ids=possible_ids)


@pytest.mark.parametrize(
    ("accepted", "problem", "is_known"),
    [
        (failure().symptom, failure(), True),
        (failure().symptom, failure(fault="reboot"), False),
        (digest("unsynced", "~/a"), failure(possible_ids=(digest("unsynced", "~/a"),)), True),
        (digest("unsynced", "~/a"), failure(possible_ids=(digest("unsynced", "~/b"),)), False),
        ("in-place-0a57b6", failure(), True),
        ("entry-0a57b6", failure(), True),
        ("entry-0a57b6", failure("recovers"), False),
        ("a-slip", failure(), False),
    ],
)
def test_which_failures_an_accepted_id_stands_for(accepted, problem, is_known):
    known = KnownFailure.model_validate({"finding": accepted, "reason": "it is tracked"})
    assert (Outcome([ExpectedFailure(known, None, None)]).without_known([problem]) == []) == is_known


def test_cause_searches_are_under_way_for_a_fifth_of_the_budget_at_most(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    share = Budget(500).for_new_causes
    assert share.begin_a_search() == 100
    now[0] += 30
    assert share.begin_a_search() == 70
    now[0] += 30
    share.end_a_search()
    share.end_a_search()
    now[0] += 100
    assert share.begin_a_search() == 40
    now[0] += 40
    share.end_a_search()
    assert share.seconds_left == 0


def test_known_failures_take_no_time_from_the_causes_of_new_ones(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    budget = Budget(500)
    now[0] += budget.for_known_causes.begin_a_search()
    budget.for_known_causes.end_a_search()
    assert (budget.for_known_causes.seconds_left, budget.for_new_causes.seconds_left) == (0, 100)
