"""Rules 2 to 4: lost content convicts, any other difference in files is a question, and excuses are narrow."""

import dataclasses

import pytest
from by_hand import CUT, KILL, REBOOT, file, look, record, verdict, with_no_fault

from outlast.judge.judging import judge
from outlast.model.records import Baseline

KEY, OTHER_KEY, THIRD_KEY = "key 3f2a9c1d77e0aa", "key 0b1c2d3e4f5a66", "key 99aa88bb77cc66"
RECORDS = "first record\nsecond record\n"
LOG = "2026-01-02 03:04:05 started\n2026-01-02 03:04:06 serving\n"
LOST, ASKED = ["data/~/NAME.a"], ["?data/~/NAME.a"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"~/NAME.a": RECORDS}, {}, LOST),
        ({"~/NAME.a": RECORDS}, {"~/NAME.a": ""}, LOST),
        ({"~/NAME.a": RECORDS}, {"~/NAME.a": "first record\n"}, LOST),
        ({"~/NAME.a": ["row one", "row two"]}, {"~/NAME.a": ["row two"]}, LOST),
        # Content may move, under any name.
        ({"~/NAME.a": RECORDS}, {"~/v2/NAME.b": RECORDS}, []),
        ({"~/NAME.a": RECORDS}, {"~/one": "first record\n", "~/two": "second record\n"}, []),
        ({"~/NAME.a": RECORDS, "~/all": "older\n"}, {"~/all": f"older\n{RECORDS}"}, []),
        ({"~/NAME.a": b"\0\1"}, {"~/NAME.b": b"\0\1"}, []),
        ({"~/NAME.a": RECORDS}, {"~/NAME.a": f"{RECORDS}third\n"}, []),
        ({"~/NAME.a": ["row one"]}, {"~/NAME.a": ["row two", "row one"]}, []),
        # A likeness elsewhere hides no loss.
        ({"~/NAME.a": RECORDS, "~/NAMEb.a": RECORDS}, {"~/NAMEb.a": f"{RECORDS}third\n"}, LOST),
        ({"~/NAME.a": "first record"}, {"~/said": "2026-01-02 03:04:05 dropping first record"}, LOST),
        ({"~/NAME.a": RECORDS}, {"~/NAME.b": ""}, LOST),
        # These may be a cache, a backup or a compaction, or may be all that the user had.
        ({"~/NAME.a": KEY}, {"~/NAME.a": OTHER_KEY}, ASKED),
        ({"~/NAME.a": KEY}, {"~/NAME.a": OTHER_KEY, "~/NAME.b": KEY}, ASKED),
        ({"~/NAME.a": RECORDS}, {"~/NAME.a": "", "~/NAME.b": RECORDS}, ASKED),
        ({"~/NAME.a": RECORDS}, {"~/NAME.b": b"\1packed"}, ASKED),
        ({"~/NAME.a": b"\0\1"}, {}, ASKED),
        ({"~/NAME.a": ""}, {}, ASKED),
        ({"~/NAME.a": '{"size": 1}'}, {"~/NAME.a": '{"size": 1'}, ASKED),
        ({"~/NAME.a": RECORDS, "~/NAME.b": RECORDS}, {"~/NAME.b": RECORDS}, ASKED),
        # A log is known by the times in it.
        ({"~/NAME.a": LOG}, {"~/NAME.a": "2026-01-03 01:02:03 again\n", "~/NAME.b": LOG}, []),
        ({"~/NAME.a": LOG}, {}, ASKED),
        ({"~/NAME.a": f'{{"made": "2026-01-02T03:04:05", "{KEY}"}}'}, {}, LOST),
        ({"~/NAME.a": "since 2026-01-02 03:04:05"}, {"~/NAME.a": "since 2027-03-04 05:06:07"}, []),
        ({"~/NAME.a": file(KEY, mode=0o600)}, {"~/NAME.a": file(KEY, mode=0o644)}, LOST),
        ({"~/NAME.a": file(KEY, mode=0o600)}, {"~/NAME.b": file(KEY, mode=0o644)}, LOST),
        ({"~/NAME.a": file(KEY, mode=0o755)}, {"~/NAME.a": file(KEY, mode=0o644)}, ASKED),
        # What our own checks have written is not the tool's.
        ({"~/NAME.a": file(RECORDS, origin="made by a check")}, {"~/NAME.a": ""}, []),
        ({"~/NAME.a": "reads 1"}, {"~/NAME.a": file("reads 2", origin="changed by a check")}, []),
        ({"~/NAME.a": RECORDS}, {"~/NAME.a": file("", origin="changed by a check")}, LOST),
    ],
)
def test_what_a_clean_restart_does_to_a_file(before, after, expected):
    assert verdict(record(before, before, after)) == expected


def test_a_file_whose_rename_was_undone_is_said_to_be_gone_and_not_to_have_another_mode():
    before, after = {"~/NAME.a": file(KEY, mode=0o644)}, {"~/NAME.tmp": file(KEY, mode=0o600)}
    (breach,) = judge(record(before, after, fault=CUT), Baseline())
    assert breach.message.startswith("~/NAME.a is gone, and another file has its content")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("412", "587", []),
        ("412", None, []),
        ("412 90817", "587 11", []),
        (f"412 {KEY}", f"587 {OTHER_KEY}", ASKED),
        (f"412 {KEY}", None, ASKED),
        ("413", None, LOST),
    ],
)
def test_a_pid_excuses_itself_and_not_its_file(old, new, expected):
    before, after = look({"~/NAME.a": old}, pids=[412]), look({"~/NAME.a": new} if new else {}, pids=[587])
    assert verdict(record(before, before, after)) == expected


def test_the_id_of_a_container_that_is_still_there_is_content():
    before = look({"~/NAME.a": "3f2a9c1d77e0"}, pids=["3f2a9c1d77e0"])
    assert verdict(record(before, look({"~/NAME.a": ""}, pids=["3f2a9c1d77e0"]), fault=CUT)) == LOST
    assert verdict(record(before, look({"~/NAME.a": "0b1c2d3e4f5a"}, pids=["0b1c2d3e4f5a"]), fault=CUT)) == []


def test_something_new_in_its_place_hides_no_loss():
    assert verdict(record({"~/NAME.a": KEY}, {"~/NAME.a": ""}, {"~/NAME.a": OTHER_KEY}, fault=CUT)) == LOST


def test_a_key_that_only_a_crash_replaces_is_lost_and_one_that_every_restart_replaces_is_a_question():
    crash = record({"~/NAME.a": KEY}, {"~/NAME.a": KEY}, {"~/NAME.a": OTHER_KEY}, fault=CUT)
    keeps = record({"~/NAME.a": THIRD_KEY}, {"~/NAME.a": THIRD_KEY}, fault=REBOOT)
    renews = record({"~/NAME.a": THIRD_KEY}, {"~/NAME.a": THIRD_KEY}, {"~/NAME.a": "key 1234abcd5678ef"})
    assert verdict(crash) == verdict(crash, Baseline(restart=renews)) == ASKED
    assert verdict(crash, Baseline(restart=keeps)) == LOST


def test_harm_to_a_file_is_only_a_question_if_a_clean_restart_replaces_all_that_it_has_lost():
    def both(session, key):
        return {"~/NAME.a": f"session {session * 6}a1\nkey {key * 6}b2"}

    harmed = record(both("7", "8"), {"~/NAME.a": ""}, both("9", "8"), fault=CUT)
    assert [(breach.is_a_question, breach.needs) for breach in judge(harmed, Baseline())] == [(False, "restart")]
    renews = Baseline(restart=record(both("1", "2"), both("1", "2"), both("3", "2")))
    assert verdict(harmed, renews) == ASKED
    assert verdict(harmed, Baseline(restart=record(both("1", "2"), both("1", "2"), fault=REBOOT))) == LOST
    assert verdict(record(both("7", "8"), {"~/NAME.a": ""}, both("9", "0"), fault=CUT), renews) == LOST


def notes(etag, text):
    return {"~/NAME.a": f"etag {etag * 6}a1\nnotes {text * 6}b2"}


REWRITES = with_no_fault([notes("1", "2"), notes("3", "2")], [notes("4", "5"), notes("6", "5")])


@pytest.mark.parametrize(("end", "expected"), [(notes("9", "8"), []), (notes("9", "0"), LOST)])
def test_noise_is_a_token_and_not_the_file_that_holds_it(end, expected):
    killed = record(notes("7", "8"), {"~/NAME.a": ""}, end, fault=KILL, verb="change")
    assert verdict(killed, REWRITES) == expected


def test_content_that_the_verb_moves_may_not_be_lost_on_the_way():
    moves = with_no_fault(*[[{"~/NAME.a": key}, {"~/NAME.b": key}] for key in (KEY, OTHER_KEY)])
    before = {"~/NAME.a": THIRD_KEY}
    assert verdict(record(before, {}, {"~/NAME.b": THIRD_KEY}, fault=KILL, verb="change"), moves) == []
    assert verdict(record(before, {}, {"~/NAME.b": "key 1234abcd5678ef"}, fault=KILL, verb="change"), moves) == LOST


@pytest.mark.parametrize(("is_a_link", "expected"), [(True, []), (False, ASKED)])
def test_a_link_may_move_only_to_another_link(is_a_link, expected):
    before, after = {"~/NAME.a": file("v2/bin", is_a_link=True)}, {"~/NAME.b": file("v2/bin", is_a_link=is_a_link)}
    assert verdict(record(before, after)) == expected


def test_a_heartbeat_is_excused_and_the_key_beside_it_is_not():
    def paused(*texts):
        judged = record({"~/NAME.a": f"beat 1 {KEY}"}, {"~/NAME.a": texts[0]})
        judged.looks += [dataclasses.replace(look({"~/NAME.a": text}), stage="pause") for text in texts[1:]]
        return verdict(judged)

    assert paused(f"beat 2 {KEY}") == ASKED
    assert paused(f"beat 2 {KEY}", f"beat 3 {KEY}") == []
    assert paused(f"beat 2 {KEY}", f"beat 3 {OTHER_KEY}") == ASKED


@pytest.mark.parametrize(
    ("before", "done", "after", "expected"),
    [
        ({}, {"~/NAME.a": KEY}, {"~/NAME.a": ""}, ["finished/~/NAME.a"]),
        ({"~/NAME.a": "quota 10"}, {"~/NAME.a": "quota 20"}, {"~/NAME.a": "quota 10"}, ["finished/~/NAME.a"]),
        ({"~/NAME.a": KEY}, {}, {"~/NAME.a": KEY}, ["finished/~/NAME.a"]),
        ({"~/NAME.a": KEY}, {"~/NAME.b": KEY}, {"~/NAME.a": KEY, "~/NAME.b": KEY}, ["?finished/~/NAME.a"]),
        ({"~/said": "one\n"}, {"~/said": "one\ntwo\n"}, {"~/said": "one\n"}, ["?finished/~/said"]),
        ({"~/said": "one\n"}, {"~/said": f"one\n{KEY}\n"}, {"~/said": "one\n"}, ["finished/~/said"]),
    ],
)
def test_what_a_cut_does_to_finished_work(before, done, after, expected):
    assert verdict(record(before, after, fault=CUT, verb="change", done=done)) == expected


def test_a_waiver_of_changes_settles_the_question_under_any_promise_and_no_loss():
    waivers = ("data/changes to ~/NAME.a",)
    both = {"~/NAME.a": KEY, "~/NAMEb.a": OTHER_KEY}
    renewed = {"~/NAME.a": THIRD_KEY, "~/NAMEb.a": "key 1234abcd5678ef"}
    assert verdict(record(both, both, renewed, had=("NAME", "NAMEb"))) == ["?neighbour/~/NAME.a"]
    assert verdict(record(both, both, renewed, had=("NAME", "NAMEb"), waivers=waivers)) == []
    assert verdict(record({"~/NAME.a": KEY}, {}, waivers=waivers)) == LOST
