"""No report of a run that was cut short reads as a pass, and a signal leaves nothing behind."""

import json
import os
import signal
import sys
from xml.etree import ElementTree

import pytest
from support import TOY, story, toy_with, until, write

# After the first session or a sweep's reference runs, which all pass, this signals the command's own process.
SIGNALLED_AFTER_A_SESSION = """
import os, sys
from outlast import cli
from outlast.cli.listener import TerminalListener

TerminalListener.recorded = TerminalListener.session_ended = lambda *_: os.kill(os.getpid(), int(sys.argv[1]))
sys.exit(cli.main(sys.argv[2:]))
"""

KILLED_AFTER_A_PASS = """
import os
import pytest

@pytest.mark.tool("{toy}")
def test_first(scenario):
    assert scenario.name

def test_killed():
    os.kill(os.getpid(), 9)
"""


def assert_every_report_says_cancelled(folder, allure_folder=None):
    assert json.loads((folder / "results.json").read_text())["verdict"] == "cancelled"
    assert (folder / "summary.md").read_text().splitlines()[0].endswith(" cancelled")
    assert "<title>Outlast: cancelled</title>" in (folder / "report.html").read_text()
    assert ElementTree.parse(folder / "junit.xml").findall(".//error[@type='cancelled']")
    entries = (allure_folder or folder / "allure-results").glob("*-result.json")
    assert "broken" in {json.loads(path.read_text())["status"] for path in entries}


def signalled_after_a_session(cli, number, *words, code):
    argv = [sys.executable, "-c", SIGNALLED_AFTER_A_SESSION, str(int(number)), *map(str, words)]
    return cli.execute([*argv, "--reports", str(cli.reports)], code=code)


def quick_tool(tmp_path, note="echo noted > .toy/$0"):
    verbs = {"create": "mkdir -p .toy", "status": "true", "destroy": "rm -f .toy/$0", "note": note}
    verbs = {verb: {"run": ["sh", "-c", script, "${{ name }}"]} for verb, script in verbs.items()}
    return toy_with(tmp_path, verbs=verbs, containers=None, registry="none")


@pytest.mark.parametrize("command", ["sweep", "run", "prove"])
def test_a_kill_after_a_session_that_passed(cli, tmp_path, command):
    manifest = story(tmp_path / "s.yaml", [])
    words = {
        "sweep": ["note", "--tool", quick_tool(tmp_path), "-n", "1"],
        "run": [manifest, "--tool", TOY, "--retry-inconclusive", "1"],
        "prove": [manifest, "--tool", TOY, "--bad", TOY.with_name("toy"), "--good", TOY.with_name("toy")],
    }
    signalled_after_a_session(cli, signal.SIGKILL, command, *words[command], code=-signal.SIGKILL)
    assert cli.logged('"verdict": "passed"') == (2 if command == "sweep" else len(cli.results["scenarios"])) > 0
    assert_every_report_says_cancelled(cli.latest)
    if command == "run":
        assert "was cut short" in cli("logs", "--level", "error")
        assert "it did not finish" in cli("compare", cli.latest)


def test_a_signal_after_its_reference_runs_ends_the_sweep(cli, tmp_path):
    words = ["sweep", "note", "--tool", quick_tool(tmp_path), "-n", "1"]
    said = signalled_after_a_session(cli, signal.SIGTERM, *words, code=130)
    assert "the interrupt left" in said
    assert [result["verdict"] for result in cli.results["scenarios"]] == ["passed", "passed"]
    assert_every_report_says_cancelled(cli.latest)


@pytest.mark.parametrize(
    ("send", "number"),
    [
        (os.kill, signal.SIGTERM),
        (os.killpg, signal.SIGINT),
        pytest.param(os.kill, signal.SIGINT, marks=pytest.mark.full),
        pytest.param(os.killpg, signal.SIGTERM, marks=pytest.mark.full),
    ],
)
def test_a_signal_during_a_verb_leaves_the_map_and_nothing_else(cli, tmp_path, send, number):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    profile = quick_tool(tmp_path, note="sleep 4242")
    sweep = cli.start("sweep", "note", "--tool", profile, "-n", "2", env={"TMPDIR": str(scratch)})
    until(lambda: cli.logged("sleep 4242") == 2)
    tokens = cli.tokens()
    send(sweep.pid, number)
    said = sweep.communicate(timeout=120)[0]
    assert (sweep.returncode, "Traceback" in said) == (130, False), said
    assert said.endswith(f"{cli.latest.name}/sweep.html\n")
    report = json.loads((cli.latest / "sweep.json").read_text())
    assert (report["verdict"], report["unrecorded"]) == ("cancelled", ["note"])
    assert_every_report_says_cancelled(cli.latest)
    assert cli.left_behind(tokens) + list(scratch.iterdir()) == []


def test_plain_pytest_that_is_killed_after_a_pass(cli, tmp_path):
    test = write(tmp_path / "test_it.py", KILLED_AFTER_A_PASS.format(toy=TOY))
    cli.pytest(test, "-p", "outlast.plugin", f"--alluredir={tmp_path}/allure", code=-signal.SIGKILL, cwd=tmp_path)
    assert cli.logged('"verdict": "passed"') == 1
    assert_every_report_says_cancelled(cli.latest, tmp_path / "allure")


@pytest.fixture
def earlier(cli):
    folder = cli.reports / "20250101-000000-abcdef"
    folder.mkdir(parents=True)
    (cli.reports / "latest").symlink_to(folder.name)
    return folder


@pytest.mark.parametrize("is_a_link", [False, True])
def test_a_users_own_latest_is_left_alone(cli, tmp_path, is_a_link):
    own = write(cli.reports / ("may.txt" if is_a_link else "latest"), "mine")
    if is_a_link:
        (cli.reports / "latest").symlink_to(own.name)
    assert "left alone" in cli("run", story(tmp_path / "s.yaml", []), "--tool", TOY, code=2)
    assert (cli.reports / "latest").read_text() == "mine"
    assert {path.name for path in cli.reports.iterdir()} == {"latest", own.name}


def test_a_run_that_is_killed_before_it_has_a_folder_does_not_leave_an_earlier_one_as_latest(cli, earlier, tmp_path):
    cli("run", "no/such-scenario", code=2)
    assert cli.latest == earlier
    git = write(tmp_path / "bin/git", "#!/bin/sh\nkill -9 $PPID")
    git.chmod(0o755)
    path = f"{git.parent}:{os.environ['PATH']}"
    cli("run", story(tmp_path / "s.yaml", []), "--tool", TOY, env={"PATH": path}, code=-signal.SIGKILL)
    assert not cli.latest.exists()


def test_nor_does_plain_pytest_that_is_killed_while_it_collects(cli, earlier, tmp_path):
    cli.pytest(write(tmp_path / "test_plain.py", "def test_plain(): pass"), "-p", "outlast.plugin", cwd=tmp_path)
    assert cli.latest == earlier
    test = write(tmp_path / "test_killed.py", "import os\nos.kill(os.getpid(), 9)")
    cli.pytest(test, "-p", "outlast.plugin", code=-signal.SIGKILL, cwd=tmp_path)
    assert not cli.latest.exists()
