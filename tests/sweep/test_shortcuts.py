"""What a sweep leaves out or shares to be quick, and that no bug hides behind that."""

import json

import pytest
from support import toy_with

SAVE = "for n in 1 2 3; do echo $n > .toy/$0.new; sync .toy/$0.new; mv .toy/$0.new .toy/$0.$n; sync .toy .; done"
VERBS = {"create": f"mkdir -p .toy; {SAVE}", "status": "test -s .toy/$0.3", "destroy": "rm -f .toy/$0.*; sync .toy"}


def tool(tmp_path, **changes):
    """A verb is a script for sh, or else as a profile writes it."""
    verbs = {
        verb: {"run": ["sh", "-c", each, "${{ name }}"]} if isinstance(each, str) else each
        for verb, each in (VERBS | changes).items()
    }
    return toy_with(tmp_path, verbs=verbs, containers=None, registry="none")


def report(cli):
    return json.loads((cli.latest / "sweep.json").read_text())


def commands_of(cli, result):
    events = map(json.loads, (cli.latest / result["folder"] / "events.jsonl").read_text().splitlines())
    return [event["message"] for event in events if event["event"] == "command-start"]


def test_a_recovered_create_is_the_set_up_of_another_trial(cli, tmp_path):
    cli("sweep", "--tool", tool(tmp_path), "--fault", "kill", "-n", "1")
    leaving = {each["folder"]: each for each in cli.results["scenarios"] if each["has_left_its_instance"]}
    taking = [each for each in cli.results["scenarios"] if each["host_used_by"] in leaving]
    assert len(taking) == len(leaving) > 0
    assert not any("rm -f" in command for each in leaving.values() for command in commands_of(cli, each))
    assert not any("mkdir" in command for each in taking for command in commands_of(cli, each))


def test_what_only_the_skipped_destroy_would_show_is_still_found(cli, tmp_path):
    """A `create` that is run again may leave a file outside `state`. The first kill does not show it."""
    is_a_rerun = "test -e .toy/$0.new && test ! -e .toy/$0.1 -o -e .toy/$0.2"
    create = f"mkdir -p .toy; {is_a_rerun} && echo kept > $0.old; {SAVE}"
    cli("sweep", "--tool", tool(tmp_path, create=create), "--fault", "kill", "-n", "1", "--stop-at-first", code=1)
    leaving = [each["folder"] for each in cli.results["scenarios"] if each["has_left_its_instance"]]
    assert next(each for each in cli.results["scenarios"] if each["verdict"] == "failed")["host_used_by"] in leaving
    finding = report(cli)["causes"][0]
    assert finding["sentence"] == "`create` was killed. Then ~/NAME.old is left behind."
    cli("run", finding["manifest"], "--tool", tool(tmp_path))


def test_a_link_that_a_killed_destroy_leaves_outside_state_is_found(cli, tmp_path):
    create = f"{VERBS['create']}; ln -sfn .toy/$0.3 link-$0; sync ."
    destroy = "test -e .toy/$0.1 && link=link-$0; rm -f .toy/$0.* $link; sync .toy ."
    cli("sweep", "destroy", "--tool", tool(tmp_path, create=create, destroy=destroy), "--fault", "kill", code=1)
    assert report(cli)["causes"][0]["sentence"] == "`destroy` was killed. Then ~/link-NAME is left behind."


def test_a_start_that_names_no_instance_is_recorded_on_the_host_on_which_it_is_struck(cli, tmp_path):
    """After a reboot it notes how many instances it has started, so a neighbour would change its calls."""
    note = "count=$(ls .toy/*.3 | wc -l); touch .toy/started-$count; rm .toy/started-$count"
    start = {"run": ["sh", "-c", f"test -e /run/up || {{ {note}; }}; touch /run/up"]}
    verbs = {"create": f"{VERBS['create']}; touch /run/up", "status": f"{VERBS['status']} -a -e /run/up"}
    cli("sweep", "start", "--tool", tool(tmp_path, start=start, **verbs), "--fault", "kill")
    points = [row["point"] for row in report(cli)["grid"] if row["verb"].startswith("start after")]
    assert points
    assert all("started-1" in point for point in points)


def test_a_file_that_glue_leaves_does_not_cost_a_host(cli, tmp_path):
    glue = {"run": ["sh", "-c", "mkdir -p .toy; echo given > .toy/input-$0", "${{ name }}"], "stand-in": True}
    create = {"commands": [glue, {"run": ["sh", "-c", SAVE, "${{ name }}"], "stand-in": False}]}
    cli("sweep", "destroy", "--tool", tool(tmp_path, create=create), "--fault", "kill", "-n", "1")
    trials = [each for each in cli.results["scenarios"] if "record" not in each["id"]]
    assert [bool(each["host_used_by"]) for each in trials] == [False, True, True]


@pytest.mark.parametrize(("wait", "has_orders"), [("-n", False), ("", True)])
def test_two_verbs_are_played_in_each_order_only_if_the_rival_is_not_turned_away(cli, tmp_path, wait, has_orders):
    locked = {verb: f"exec 9> /run/$0; flock {wait} 9 || exit 1; {VERBS[verb]}" for verb in ("create", "destroy")}
    cli("sweep", "destroy", "--tool", tool(tmp_path, **locked), "--fault", "same-instance", "-n", "1")
    assert any(" and then " in each["title"] for each in cli.results["scenarios"]) == has_orders


@pytest.mark.full
def test_a_rival_that_is_turned_away_after_it_has_done_harm_is_found(cli, tmp_path):
    lock = "exec 9> /run/$0; flock -n 9 ||"
    verbs = {"create": f"{lock} exit 1; {VERBS['create']}"}
    verbs["destroy"] = f"{lock} {{ rm .toy/*b.1; exit 1; }}; {VERBS['destroy']}"
    cli("sweep", "destroy", "--tool", tool(tmp_path, **verbs), "--fault", "same-instance", code=1)
