"""The first lines of a failure say what was done and what was lost, however much else there is to say."""

import json

from support import play, story, write

from outlast.reports import text


def test_a_loss_that_shows_phases_later_names_the_step_that_caused_it(tmp_path):
    phases = [
        {"name": "onboard", "do": [{"tool": "register"}]},
        {"name": "cut", "do": [{"shell": "echo data > ~/.toy/unsynced"}, "power-cut"]},
        {"name": "later", "do": [{"run": "true"}]},
        {"name": "data", "expect": [{"nothing-lost": {"since": "onboard"}}]},
    ]
    result = play(write(tmp_path / "s.yaml", json.dumps({"version": 1, "phases": phases})), tmp_path)
    assert result.verdict == "failed"
    assert "; power-cut; run: true\n" in text.explain(result)
    assert result.diagnosis[0] == "~/.toy/unsynced was lost by `power-cut`, in the phase 'cut'"


def test_a_large_entry_and_a_large_new_folder_do_not_bury_the_cause(tmp_path):
    registry = json.dumps({"toys": {"${{ name }}": {"notes": "long " * 500}}})
    given = [{"write-file": {"path": "~/.toy/toys.json", "content": registry}}]
    damage = "cd ~/.toy; : > toys.json; mkdir -p many/deep few; touch few/a many/deep/1 many/deep/2 many/3"
    result = play(story(tmp_path / "s.yaml", [{"shell": damage}], [{"registry-entry": "preserved"}], given), tmp_path)
    assert result.failure.message == "the registry ~/.toy/toys.json is damaged"
    assert "long long" in result.failure.expected
    assert [line for line in result.diff.splitlines() if line.startswith("+")] == [
        "+ file ~/.toy/few",
        "+ file ~/.toy/few/a",
        "+ file ~/.toy/many and the 4 paths below it",
    ]
