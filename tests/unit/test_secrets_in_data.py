"""Secrets in keys, in names and in a registry entry, and what a sweep makes of a recording that has them masked."""

import pytest

from outlast import credentials
from outlast.context import event_log
from outlast.judge import words
from outlast.model import events
from outlast.model.results import Failure
from outlast.model.traces import Traced
from outlast.redact import MASK, Redactor
from outlast.sweep.points import Point, find_points, find_questions
from outlast.sweep.traces import Trace

SECRET = "DeclaredQzxWvuTsrPonMlk"
OTHER = "AnotherJihGfeDcbAzyXwv"


def knowing(*secrets):
    redactor = Redactor()
    for secret in secrets:
        redactor.add("KEY", secret)
    return redactor


def recorded(calls):
    sides = {side: {"entry": None, "limits": {}} for side in ("before", "after")}
    return events.Recorded(
        message="", instance="oaaa", home="/h", ignored=[], trace=list(map(Traced, calls)), lookups=calls, **sides
    )


def test_keys_that_are_secrets_stay_apart_whichever_secret_each_is():
    expected = {MASK: "closed", "[redacted 2]": "open", "plain": 1}
    assert knowing(SECRET, OTHER).data({SECRET: "open", OTHER: "closed", "plain": 1}) == expected
    assert knowing(SECRET, OTHER).data({SECRET: "closed", OTHER: "open", "plain": 1}) == expected
    assert knowing(SECRET).data({MASK: 1, SECRET: 2}) == {MASK: 1, "[redacted 2]": 2}


@pytest.mark.parametrize(
    ("entry", "shown"),
    [
        (
            {"db_password": "pw", "dbPass": "a b", "PIN_TOKEN": 4711},
            dict.fromkeys(["db_password", "dbPass", "PIN_TOKEN"], MASK),
        ),
        ({"credentials": {"admin": ["abc"]}}, {"credentials": {"admin": [MASK]}}),
        ([{"name": "DB_PASSWORD", "value": "abc"}], [{"name": "DB_PASSWORD", "value": MASK}]),
        (["up", "--api-key", "abc", "now"], ["up", "--api-key", MASK, "now"]),
        ({"password": "", "token": None, "secret": False, "max_tokens": 9, "bypass": "x", "PWD": "/h"}, None),
    ],
)
def test_an_entry_is_masked_by_the_names_of_its_fields(entry, shown):
    assert Redactor().entry(entry) == (shown or entry)
    assert bool(list(credentials.found_in(entry))) == bool(shown)


def test_a_declared_secret_that_an_entry_keeps_as_a_number():
    assert knowing("48151623").entry({"pin": 48151623, "port": 80}) == {"pin": MASK, "port": 80}


def test_a_learnt_password_is_masked_everywhere_unless_it_could_be_ordinary_text():
    redactor = Redactor()
    assert redactor.hide("db_pass", "correct horse 9")
    assert not redactor.hide("other_pass", "correct horse 9")
    assert redactor.hide("db_pass", "postgres")
    assert redactor.text("use correct%20horse%209") == f"use {MASK}"
    assert (
        redactor.text('{"db_pass": "postgres", "image": "postgres"}') == f'{{"db_pass": "{MASK}", "image": "postgres"}}'
    )
    assert not redactor.leaks(b"correct horse 9")


def test_the_log_is_redacted_again_and_goes_on(tmp_path):
    log = event_log.EventLog(tmp_path, knowing(SECRET))
    log.write(events.Note(message="made with Hunter2Hunter2"))
    log.attach(f"{SECRET}.txt", "Hunter2Hunter2")
    log.redactor.hide("password", "Hunter2Hunter2")
    log.redact_again()
    log.write(events.Note(message="later"))
    log.close()
    assert [event.message for event in event_log.read(tmp_path)] == [f"made with {MASK}", f"{MASK}.txt", "later"]
    assert {path.name for path in tmp_path.iterdir()} == {"events.jsonl", "-redacted-.txt"}
    assert (tmp_path / "-redacted-.txt").read_text() == MASK


def test_a_secret_that_is_one_of_our_own_keys_does_not_break_the_log(tmp_path):
    log = event_log.EventLog(tmp_path, knowing("message"))
    log.write(events.ScenarioEnd(message="failed", verdict="failed", failure=Failure(message="a message")))
    log.close()
    (end,) = event_log.read(tmp_path)
    assert end.failure.message == f"a {MASK}"


def test_a_point_has_a_wildcard_and_counts_all_that_it_matches():
    seen = recorded(["write /h/s/index.json", f"write /h/s/{MASK}.json"])
    assert find_points(Trace(seen), Trace(seen))[1] == Point("write", "~/s/*.json", 2)
    seen = recorded([f"GET /volumes/v-{MASK}"])
    assert find_questions(seen, seen, (), ()) == [Point("lookup", "GET /volumes/v-*")]


def test_a_look_holds_no_word_of_a_file_and_still_shows_that_one_changed():
    old, new = (words.hide(f"granted {secret} to tiny 4f2a9c", "salt") for secret in (SECRET, OTHER))
    assert [one == other for one, other in zip(old.split(), new.split(), strict=True)] == [
        True,
        False,
        True,
        True,
        True,
    ]
    assert not [text for text in (SECRET, "granted", "tiny", "4f2a9c") if text in old]
    # The digest of a short password could be guessed, so it differs from one run to the next.
    assert words.hide("tiny", "salt") != words.hide("tiny", "the next run's")
