"""`data.put` as a verb: older values survive, the one in flight is whole or absent, and an acknowledged one lasts."""

import pytest
from shell_tools import INSTANCE, NAME, data, findings, killed, played, sentences, tool
from support import ROOT, play, story

APPENDS = "exec 9< .toy/$0; flock 9; { cat .toy/$0/data || :; echo $1; } | save .toy/$0/data"
REPLACES = "echo $1 | save .toy/$0/data"
IN_PLACE = "echo $1 > .toy/$0/data; sync .toy/$0/data .toy/$0"
IN_HALVES = "printf %.9s $1 >> .toy/$0/data; echo ${1#?????????} >> .toy/$0/data; sync .toy/$0/data .toy/$0"
NEWEST_FIRST = "old=$(cat .toy/$0/data || :); echo $1 > .toy/$0/data; echo $old >> .toy/$0/data; sync .toy/$0/data"
ONLY_THE_DATA = {"waive": ["census", "destroy"]}
SQLITE = ROOT / "benchmarks/tools/sqlite/tool.yaml"


@pytest.mark.parametrize(
    ("put", "nth", "lost"),
    [
        (APPENDS, 1, None),
        (REPLACES, 1, None),
        (IN_PLACE, 1, "does not print the value"),
        (IN_HALVES, 2, "prints only a part of the value"),
        (NEWEST_FIRST, 2, "does not print an older value"),
    ],
)
def test_a_killed_put_is_judged_before_it_is_run_again(tmp_path, put, nth, lost):
    fault = [killed("put", write="~/.toy/*/data*", nth=nth)]
    verdict, message = played(tmp_path, tool(tmp_path, data(put)), fault, ONLY_THE_DATA, INSTANCE)
    assert verdict == ("failed" if lost else "passed"), message
    assert (lost or "") in message


@pytest.mark.parametrize(
    ("put", "verdict"),
    [
        (APPENDS, "passed"),
        ("old=$(cat .toy/$0/data || :); echo $old $1 > .toy/$0/$$; mv .toy/$0/$$ .toy/$0/data", "failed"),
    ],
)
def test_two_puts_at_once_keep_both_values(tmp_path, put, verdict):
    race = {"race": {"verb": "put", "same-instance": True, "at": {"rename": "~/.toy/*/data"}}}
    found, message = played(tmp_path, tool(tmp_path, data(put)), [race], ONLY_THE_DATA, INSTANCE)
    assert (found, "an older value" in message) == (verdict, verdict == "failed"), message


def test_a_sweep_cuts_the_power_in_both_ways_after_a_put(cli, tmp_path):
    unsynced_folder = "echo $1 > .toy/$0/new; sync .toy/$0/new; mv .toy/$0/new .toy/$0/data"
    words = ["--fault", "power-cut-all", "--stop-at-first"]
    cli("sweep", "put", "--tool", tool(tmp_path, data(unsynced_folder)), *words, code=1)
    assert sentences(cli)[0].startswith("The power was cut just after `put`, and took its renames too.")
    cli("run", findings(cli)[0]["manifest"], "--tool", tool(tmp_path, data(REPLACES)))


@pytest.mark.full
def test_the_journal_beside_a_database_is_traced_and_its_removal_is_the_cause(cli, tmp_path):
    cli("sweep", "create", "--tool", SQLITE, "--fault", "power-cut-all", "--stop-at-first", code=1)
    cause = findings(cli)[0]["cause"]
    assert (cause["kind"], "~/NAME.db-journal" in cause["sentence"]) == ("unsynced-folder", True), cause


def test_a_commit_that_only_removes_a_journal_outside_the_state_is_seen(tmp_path):
    held = {"id": "verb", "verb": "put", "at": {"unlink": f"~/{NAME}.db-journal"}}
    race = {"race": {**held, "rival": NAME, "rival-verb": "status", "exit": "any"}}
    manifest = story(tmp_path / "race.yaml", [race], [{"promise": "result"}], INSTANCE)
    result = play(manifest, tmp_path, SQLITE)
    assert result.verdict == "passed", result.failure


def test_a_verb_of_the_profile_keeps_the_name_put(tmp_path):
    profile = tool(tmp_path, data(IN_PLACE), put="true")
    assert played(tmp_path, profile, [{"tool": "put"}], ONLY_THE_DATA, INSTANCE) == ("passed", "")
    fault = [killed("data.put", write="~/.toy/*/data")]
    assert played(tmp_path / "second", profile, fault, ONLY_THE_DATA, INSTANCE)[0] == "failed"
