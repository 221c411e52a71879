"""Whether a verb that was struck, and then run again, has had the effect that it has in the baseline."""

import pytest
from by_hand import CUT, KILL, WORSE_CUT, container, file, look, record, verdict, with_no_fault
from hypothesis import given, settings
from hypothesis import strategies as st

from outlast.model.facts import MOUNT, Thing
from outlast.model.records import Action

BEFORE = {"~/quota": "size 10", "~/token": "t"}
USUALLY = with_no_fault(
    [BEFORE, {"~/quota": "size 20", "~/id-a1": "key 1a2b3c4d"}],
    [BEFORE, {"~/quota": "size 20", "~/id-b2": "key 9z8y7x6w"}],
)
DONE = {"~/quota": "size 20", "~/id-x7": "key 5e6f7a8b"}


def after_a_rerun(before, end, baseline, first=None, **keys):
    return verdict(record(before, first or before, end, fault=KILL, verb="change", **keys), baseline)


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (DONE, []),
        (DONE | {"~/quota": "size 20 and more"}, []),
        (DONE | {"~/quota": "size 10"}, ["?census/~/quota"]),
        (DONE | {"~/quota": "size 10 20"}, ["?census/~/quota"]),
        ({"~/quota": "size 20"}, ["?census/~/id-*"]),
        (DONE | {"~/id-x7": ""}, ["?census/~/id-*"]),
        (DONE | {"~/id-x7": "key"}, ["?census/~/id-*"]),
        (DONE | {"~/token": "t"}, ["?census/~/token"]),
    ],
)
def test_a_file_that_is_unlike_the_baselines_is_a_question(end, expected):
    assert after_a_rerun(BEFORE, end, USUALLY) == expected


def test_a_rerun_that_says_it_is_done_and_has_done_nothing_lies():
    assert after_a_rerun(BEFORE, BEFORE, USUALLY) == ["census/~/id-*", "census/~/quota", "census/~/token"]


def test_what_the_struck_verb_has_left_behind_is_a_question():
    stray = {"~/x.part": "size"}
    assert after_a_rerun(BEFORE, DONE | stray, USUALLY, first=BEFORE | stray) == ["?census/~/x.part"]


def test_a_verb_that_was_run_again_may_have_had_its_effect_twice():
    run = [{"~/count": "1"}, {"~/count": "2"}, {"~/count": "3"}]
    assert after_a_rerun(run[0], run[2], with_no_fault(run, run)) == []


def test_a_file_that_is_private_in_the_baseline_must_be_private():
    def made(key, mode):
        return {"~/NAME.key": file(f"key {key * 9}a", mode=mode)}

    baseline = with_no_fault([{}, made("1", 0o600)], [{}, made("2", 0o600)])
    assert after_a_rerun({}, made("3", 0o600), baseline) == []
    assert after_a_rerun({}, made("3", 0o644), baseline) == ["census/~/NAME.key"]


def entry(**fields):
    return look(entries={"NAME": fields})


@pytest.mark.parametrize(
    ("end", "expected"),
    [
        (entry(size="large", runs=2), []),
        (entry(size="small", runs=2), ["census/the field size of the entry of NAME"]),
        (entry(size="large", runs=5), ["?census/the field runs of the entry of NAME"]),
    ],
)
def test_a_field_convicts_unless_it_is_only_another_count(end, expected):
    run = [entry(size="small", runs=1), entry(size="large", runs=2)]
    assert after_a_rerun(run[0], end, with_no_fault(run, run)) == expected


def test_one_container_too_many_convicts():
    run = [look(others=container()), look(others=container() | container("NAME-2"))]
    end = look(others=container() | container("NAME-2") | container("NAME-3"))
    assert after_a_rerun(run[0], end, with_no_fault(run, run)) == ["census/the number of containers"]


def test_after_an_upgrade_the_words_may_be_elsewhere_but_must_be_there():
    run = [entry(size="small"), entry(size="large")]
    old, upgraded = entry(volume="small"), {"trial": {"has_upgraded": True}}
    assert "census" not in str(after_a_rerun(old, entry(volume="large"), with_no_fault(run, run), **upgraded))
    assert after_a_rerun(old, old, with_no_fault(run, run), **upgraded) == [
        "census/the field size of the entry of NAME"
    ]


FILES = st.dictionaries(st.sampled_from(["~/a", "~/b", "~/c/d"]), st.text("ab1 \n", max_size=8))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(FILES, FILES, FILES, FILES)
def test_a_run_that_is_one_of_the_baselines_own_has_no_breach(before, after, other_before, other_after):
    assert after_a_rerun(before, after, with_no_fault([before, after], [other_before, other_after])) == []


@pytest.mark.parametrize(
    ("first", "last", "has_a_rival", "count"),
    [
        ("server NAME", "server NAMEr", True, 0),
        ("server", "server", True, 0),
        ("server NAMEb", "server NAMEb", True, 0),
        ("server", "server", False, 1),
        ("server NAME", "server NAME", True, 1),
    ],
)
def test_a_port_that_the_verb_frees_may_be_taken_by_a_rival(first, last, has_a_rival, count):
    port = Thing("listener", "tcp 127.0.0.1:5433")
    serving = look({"~/NAME.a": "on"}, others={port: first})
    stops = with_no_fault(*[[serving, {"~/NAME.a": "off"}]] * 2)
    still = look({"~/NAME.a": "off"}, others={port: last})
    said = after_a_rerun(serving, still, stops, actions=[Action("rival", "NAMEr", "create")] * has_a_rival)
    assert ["the listener" in each for each in said] == [True] * count


UNNAMED, NAMED = ("4f1c9a7e02bd5c36", "b83d60e5a9c1f742"), ("journal", "journal")


@pytest.mark.parametrize(
    ("fault", "was_made_before_it", "volumes", "count"),
    [
        (WORSE_CUT, True, UNNAMED, 0),
        (WORSE_CUT, False, UNNAMED, 1),
        (CUT, True, UNNAMED, 1),
        (WORSE_CUT, True, NAMED, 1),
    ],
)
def test_a_new_container_may_lack_a_mount_only_if_docker_can_have_lost_it(fault, was_made_before_it, volumes, count):
    mount = Thing("setting", f"{MOUNT}/journal", "NAME")
    runs = [[look(), look(others=container() | {mount: volume})] for volume in volumes]
    bare = look(others=container())
    struck = record(look(), bare if was_made_before_it else look(), bare, fault=fault, verb="change")
    said = verdict(struck, with_no_fault(*runs))
    assert ["/journal" in each for each in said] == [True] * count
