"""Tools whose daemon does the writing."""

import json

import pytest
from shell_tools import NAME, NEIGHBOUR, data, findings, played, sentences, tool
from support import ROOT, TOY, play, story, toy_with, write

SERVED = TOY.with_name("served.py")


def served(folder, traits=""):
    return toy_with(
        folder,
        command=str(SERVED),
        env={"TRAITS": traits},
        boot=[{"args": "serve", "ready": "ready to serve"}],
        verbs={verb: f"{verb} {NAME}" for verb in ("create", "status", "destroy")},
        data={"put": f"put {NAME} ${{{{ value }}}}", "get": f"get {NAME}"},
        autostart=True,
        containers=None,
        registry="none",
    )


def detaching(folder, write):
    """`create` returns at once, and leaves a process that does the work."""
    serve = f"setsid sh -c 'sleep 0.1; {write}; touch /run/$0; sleep 9999' $0 > /dev/null 2>&1 &"
    start = f'pgrep -f "9999 $0$" || {{ mkdir -p .toy; {serve} }}'
    status = "test -e /run/$0 && grep -q made .toy/$0"
    destroy = 'pkill -s "$(pgrep -of "9999 $0$" || echo 1234567)" || :; rm -f /run/$0 .toy/$0 .toy/$0.new'
    return tool(
        folder, {"autostart": False, "start-limit": "3s"}, create=start, start=start, status=status, destroy=destroy
    )


def contract(name, folder, profile):
    result = play(ROOT / f"manifests/contracts/{name}.yaml", folder, profile)
    return result.verdict, result.failure.message if result.failure else ""


@pytest.mark.parametrize("name", ["interrupted-create", "concurrent-creates", "status-with-daemon-down"])
def test_a_correct_client_and_daemon_keep_the_contract(tmp_path, name):
    assert contract(name, tmp_path, served(tmp_path)) == ("passed", "")


def test_a_status_that_hides_a_dead_daemon_is_caught(tmp_path):
    found = contract("status-with-daemon-down", tmp_path, served(tmp_path, "hopeful"))
    assert found == ("failed", "`status` says the same as it said of the healthy instance")


def test_a_daemon_that_is_killed_at_a_write_is_started_again(cli, tmp_path):
    cli("sweep", "put", "--tool", served(tmp_path), "--fault", "kill-writer")


def test_the_first_start_of_a_daemon_is_swept(cli, tmp_path):
    profile = served(tmp_path, "format")
    cli("sweep", "--tool", profile, "--fault", "unclean-stop", "--stop-at-first", code=1)
    assert "during the first start of the tool's daemon" in sentences(cli)[0]
    cli("run", findings(cli)[0]["manifest"], "--tool", served(tmp_path))


def test_what_a_process_writes_after_it_has_detached_is_struck(cli, tmp_path):
    once = detaching(tmp_path, "test -e .toy/$0 || echo made > .toy/$0")
    cli("sweep", "create", "--tool", once, "--fault", "kill-writer", "--stop-at-first", code=1)
    assert sentences(cli)[0].startswith("`create` was killed together with its daemon")
    safe = detaching(tmp_path, "echo made > .toy/$0.new; mv .toy/$0.new .toy/$0")
    cli("run", findings(cli)[0]["manifest"], "--tool", safe)


def test_a_tool_gets_no_contract_about_what_it_lacks(cli, tmp_path):
    names = ["--fault", "survives-engine-restart"]
    cli("sweep", "--tool", tool(tmp_path), *names)
    assert list(json.loads((cli.latest / "sweep.json").read_text())["stories"]["contracts"]) == names[1:]
    listed = cli("list", "--suite", "contracts", "--tool", tool(tmp_path))
    assert "survives-reboot" in listed
    assert "survives-engine-restart" not in listed
    assert "status-with-daemon-down" not in listed


@pytest.mark.full
@pytest.mark.parametrize(
    ("stops", "runs", "verdict"), [("kill -9", 1, "passed"), (":", 1, "failed"), ("kill -9", 2, "inconclusive")]
)
def test_a_server_that_is_left_is_only_a_question_if_it_was_started_twice(tmp_path, stops, runs, verdict):
    serve = "setsid sh -c 'sleep 9999; :' $0 > /dev/null 2>&1 & echo $! > /run/$0"
    profile = tool(tmp_path, create=serve, status="test -e /run/$0", destroy=f"{stops} -$(cat /run/$0); rm /run/$0")
    steps = [{"tool": {"id": "verb", "verb": "create"}}, {"tool": "create"}][:runs]
    assert played(tmp_path, profile, steps, {"waive": ["census", "result"]}, NEIGHBOUR)[0] == verdict


def test_the_client_that_a_verb_runs_is_no_helper(cli, tmp_path):
    verbs = {"status": {"run": ["cksum", f".toy/{NAME}/config"]}, "destroy": "cksum .toy/$0/config; rm -r .toy/$0"}
    output = cli("sweep", "destroy", "--tool", tool(tmp_path, **verbs), "--fault", "helper-fails", "--fault", "reboot")
    assert "helper-fails  " not in output


@pytest.mark.full
def test_the_recovery_does_not_start_a_server_that_it_has_started_already(tmp_path):
    serve = "setsid sh -c 'sleep 9999; :' $0 > /dev/null 2>&1 & echo $! > /run/$0"
    verbs = {"status": "test -e /run/$0", "destroy": "kill -9 -$(cat /run/$0); rm -r /run/$0 .toy/$0"}
    keys = {"autostart": False, **data("echo $1 | save .toy/$0/data")}
    profile = tool(tmp_path, keys, create=f"mkdir -p .toy/$0; sync .toy .; {serve}", start=serve, **verbs)
    cut = {"tool": {"verb": "put", "interrupt": {"by": "power-cut", "rename": f"~/.toy/{NAME}/data"}}}
    assert played(tmp_path, profile, [cut], {"waive": ["data/changes to *"]}) == ("passed", "")


@pytest.mark.full
@pytest.mark.parametrize(("waived", "verdict"), [(["destroy/*kept*"], "passed"), ([], "failed")])
def test_a_second_destroy_that_finds_nothing_is_not_blamed_for_what_the_first_left(tmp_path, waived, verdict):
    create = "mkdir -p .toy/$0; echo made > .toy/$0/config; echo mine > .toy/kept-$0"
    profile = tool(tmp_path, create=create, destroy="rm .toy/$0/config; rmdir .toy/$0")
    race = {"verb": "destroy", "at": {"unlink": f"~/.toy/{NAME}/config"}, "same-instance": True, "exit": "any"}
    said = played(tmp_path, profile, [{"race": race}], {"waive": [*waived, "order"]})
    assert (said[0], "cannot be destroyed" in said[1]) == (verdict, False), said


@pytest.mark.full
def test_a_server_that_was_started_after_the_boot_is_not_started_a_second_time(tmp_path):
    serve = "setsid sh -c 'sleep 9999; :' $0 > /dev/null 2>&1 & echo $! > /run/$0; mkdir -p .toy; : > .toy/pid"
    verbs = {"create": serve, "start": serve, "status": "test -e /run/$0"}
    profile = tool(tmp_path, {"autostart": False}, **verbs, destroy="kill -9 -$(cat /run/$0); rm /run/$0")
    start = {"id": "verb", "verb": "start", "exit": "any", "interrupt": {"by": "fill-disk", "truncate": "~/.toy/pid"}}
    phases = [
        {"name": "made", "do": [*NEIGHBOUR, {"tool": "create"}]},
        {"name": "boot", "do": ["reboot"]},
        {
            "name": "start",
            "do": [{"tool": start}, {"lift": "verb"}],
            "expect": [{"promise": {"that": "destroy", "since": "made", "within": "2s"}}],
        },
    ]
    manifest = write(tmp_path / "twice.yaml", json.dumps({"version": 1, "phases": phases}))
    result = play(manifest, tmp_path, profile)
    assert result.verdict == "passed", result.failure


@pytest.mark.full
def test_the_command_that_hung_is_the_one_reported_although_it_works_later(tmp_path):
    profile = tool(tmp_path, status="test -e /run/asked || test ! -e .toy/hang || { touch /run/asked; sleep 99; }")
    steps = [{"shell": "touch ~/.toy/hang"}, "reboot"]
    result = play(
        story(tmp_path / "hang.yaml", steps, [{"promise": "status"}], [{"tool": "create"}]), tmp_path, profile
    )
    assert result.failure.commands[-1].ending == "did not return within 30s"
