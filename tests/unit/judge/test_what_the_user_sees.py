"""Rule 1, and the excuses that go with it: entries, containers, settings, commands and what `destroy` leaves."""

import dataclasses

import pytest
from by_hand import CUT, KILL, WORSE_CUT, container, look, record, token, verdict, with_no_fault

from outlast.judge import refusal
from outlast.model.facts import Thing
from outlast.model.records import Action, Given, Problem
from outlast.model.trials import NO_FAULT

ENTRY = {"NAME": {"size": "small"}}
IN_DOCKER = {"terms": {"has_containers": True}}


def test_what_docker_has_lost_excuses_that_object_and_no_file_of_the_tool():
    done = look({"~/NAME.key": "key 3f2a9c1d77e0"}, ENTRY, container())

    def after_the_cut(files, entries):
        return verdict(record({}, look(files, entries), fault=WORSE_CUT, verb="create", done=done, had=(), **IN_DOCKER))

    assert after_the_cut({"~/NAME.key": "key 3f2a9c1d77e0"}, ENTRY) == []
    assert after_the_cut({"~/NAME.key": ""}, ENTRY) == ["finished/~/NAME.key"]
    assert after_the_cut({"~/NAME.key": "key 3f2a9c1d77e0"}, {}) == ["finished/the registry entry of NAME"]


def test_an_entry_that_is_back_is_a_question_only_if_a_boot_may_have_rebuilt_it_from_its_container():
    before = look(entries=ENTRY, others=container())

    def after_the_cut(first, runs_at_boot):
        terms = {"has_containers": True, "runs_at_boot": runs_at_boot}
        cut = record(before, first, fault=WORSE_CUT, verb="destroy", done=look(), terms=terms, promises=("finished",))
        return verdict(cut)

    assert after_the_cut(before, runs_at_boot=True) == ["?finished/the registry entry of NAME"]
    assert "finished/the registry entry of NAME" in after_the_cut(before, runs_at_boot=False)
    assert "finished/the registry entry of NAME" in after_the_cut(look(entries=ENTRY), runs_at_boot=True)


def test_a_container_is_lost_in_a_cut_that_cannot_undo_dockers_work():
    done = look(others=container())
    cut = record({}, {}, fault=CUT, verb="create", done=done, had=(), **IN_DOCKER)
    assert verdict(cut) == ["finished/the container NAME"]


def test_an_entry_that_was_lost_and_made_anew_convicts_though_start_may_note_its_own_work():
    before, blank = look(entries=ENTRY), look(entries={"NAME": {"size": "default"}})
    assert verdict(record(before, before, blank)) == ["?entry/the field size of the entry of NAME"]
    assert verdict(record(before, look(), blank)) == ["entry/the field size of the entry of NAME"]


@pytest.mark.parametrize(
    ("again", "expected"),
    [
        (container(READ_ONLY="true", PORT="80"), []),
        (container("NAME-2", READ_ONLY="true", PORT="80"), []),
        (container(PORT="80"), ["settings/the variable READ_ONLY of the container NAME"]),
        (container("NAME-2", PORT="80"), ["settings/the variable READ_ONLY of the container NAME"]),
        (container(READ_ONLY="false", PORT="80"), ["settings/the variable READ_ONLY of the container NAME"]),
        (container(READ_ONLY="true", PORT="81"), ["?settings/the variable PORT of the container NAME"]),
    ],
)
def test_a_container_that_is_made_anew_has_the_same_settings(again, expected):
    before = look(others=container(READ_ONLY="true", PORT="80"))
    assert verdict(record(before, look(), look(others=again), **IN_DOCKER)) == expected


def test_a_value_that_was_given_is_not_found_in_another_variable():
    before, after = look(others=container(READ_ONLY="true", TTY="true")), look(others=container(TTY="true"))
    judged = record(before, after, given=(Given("true", (token("true"),)),), **IN_DOCKER)
    assert verdict(judged) == ["settings/the setting true"]


def test_a_check_that_could_not_be_made_is_no_pass():
    down = [
        Action("works", "NAME", problem=Problem("it is down")),
        Action("read", "NAME", problem=Problem("", is_in_doubt=True)),
    ]
    assert verdict(record({}, {}, actions=down)) == ["recovers/the instance"]
    for promise in ("data", "census"):
        assert verdict(record({}, {}, actions=down, promises=(promise,))) == [f"?{promise}/an instance that is down"]
    blind = dataclasses.replace(look(), unread={"containers": "the engine is down"})
    assert verdict(record(look(others=container()), blind, promises=("census",))) == ["?census/the containers"]


def test_a_verb_that_always_loses_the_data_is_asked_about():
    lost = Action("read", "NAME", problem=Problem("it is not there"))
    baseline = with_no_fault([{}, {}], [{}, {}])
    killed = record({}, {}, fault=KILL, verb="change", actions=[lost])
    assert verdict(killed, baseline) == ["data/the data of NAME"]
    baseline.verb[0][0].actions.append(lost)
    assert verdict(killed, baseline) == ["?data/the data after `change`"]


@pytest.mark.parametrize(("on_a_new_one", "expected"), [(None, "works/`grow`"), (Problem("no"), "?works/`grow`")])
def test_a_verb_that_fails_is_to_blame_only_if_it_works_on_a_new_instance(on_a_new_one, expected):
    tried = [Action("other verb", "NAME", "grow", Problem("no")), Action("other verb", "NAMEn", "grow", on_a_new_one)]
    assert verdict(record({}, {}, actions=tried, tries_other_verbs=True)) == [expected]


HAD = {"~/hosts": "Host NAME\nHost NAMEb\n", "~/NAME.key": "key", "~/journal": "open NAME\n"}
CLEAN = {"~/hosts": "Host NAMEb\n", "~/journal": "open NAME\nclose NAME\n"}


@pytest.mark.parametrize(
    ("left", "expected"),
    [
        ({}, []),
        ({"~/old": HAD["~/hosts"]}, []),
        ({"~/said": "2026-01-02 03:04:05 removed NAME\n"}, []),
        ({"~/NAME.key": "key"}, ["destroy/~/NAME.key"]),
        ({"~/hosts": HAD["~/hosts"]}, ["destroy/a line in ~/hosts"]),
        ({"~/NAME.x": ""}, ["?destroy/~/NAME.x"]),
    ],
)
def test_what_destroy_leaves(left, expected):
    judged = record(HAD, CLEAN | left, fault=NO_FAULT, verb="destroy", done=CLEAN | left, promises=("destroy",))
    judged.looks.append(dataclasses.replace(look(CLEAN | left), stage="destroy"))
    assert verdict(judged) == expected


@pytest.mark.parametrize(
    ("path", "last", "expected"),
    [
        ("~/hosts.new", "Host NAME up\n", "?destroy/a line in ~/hosts.new"),
        ("~/hosts.new", "Host NAME down\n", "destroy/a line in ~/hosts.new"),
        ("~/hosts", HAD["~/hosts"], "destroy/a line in ~/hosts"),
    ],
)
def test_a_line_in_a_draft_that_a_killed_verb_has_left_is_only_a_question(path, last, expected):
    end = CLEAN | {path: last}
    judged = record(HAD, {path: "Host NAME up\n"} | HAD, end, fault=KILL, verb="destroy", promises=("destroy",))
    judged.looks.append(dataclasses.replace(look(end), stage="destroy"))
    assert verdict(judged) == [expected]


def test_a_neighbours_line_in_a_shared_file_is_kept_whatever_the_verb_usually_does():
    end = {"~/hosts": "", "~/journal": CLEAN["~/journal"]}
    judged = record(HAD, end, fault=NO_FAULT, verb="destroy", done=end, had=("NAME", "NAMEb"))
    assert verdict(judged) == ["neighbour/~/hosts"]


def test_a_refusal_is_clean_only_if_nothing_has_changed():
    other = {"~/NAMEb.key": "key"}
    assert refusal.has_changed_nothing("NAME", [look(), look(other), look(other | {"~/NAME.lock": ""})])
    assert not refusal.has_changed_nothing("NAME", [look(), look(other), look(other | {"~/NAME.key": "key"})])
    assert not refusal.has_changed_nothing("NAME", [look(), look(other), look()])
    assert not refusal.has_changed_nothing("NAME", [look(), look(others={Thing("volume", "NAME"): ""})])


def test_data_that_cannot_be_read_back_is_reported_before_a_file_that_has_changed():
    before, done = {"~/NAME/last-message": "first words\n"}, {"~/NAME/last-message": "second saying\n"}
    unread = Action("read", "NAME", "get", Problem("`get` exited 1"))
    cut = record(before, {"~/NAME/last-message": ""}, fault=CUT, verb="change", done=done, actions=[unread])
    assert verdict(cut) == ["data/the data of NAME", "finished/~/NAME/last-message"]
