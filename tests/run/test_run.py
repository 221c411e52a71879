"""`outlast run` and plain pytest, from the outside."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support import BOXCTL, ROOT, STORY, TOY, build, copy_suite, story, write


def test_both_reboot_stories_pass_on_both_tools(cli):
    ids = [f"{tool}/{kind}-reboot-recovery" for tool in ("boxctl", "compose") for kind in ("post", "real")]
    said = cli("run", *ids, "-n", "2")
    assert "host: isolated (chosen by auto)" in said
    assert f"report: {cli.latest}/report.html" in said
    results = cli.results
    assert (results["version"], results["verdict"]) == (1, "passed")
    assert [(one["id"], one["verdict"], one["host"]) for one in results["scenarios"]] == [
        (i, "passed", "isolated") for i in ids
    ]
    assert results["tools"][0] == {"name": "boxctl", "path": str(BOXCTL.with_name("boxctl")), "version": "boxctl 1.0.0"}
    assert cli.logged("the boot id changed") == 2
    assert not cli.tokens()


@pytest.mark.parametrize(
    ("bug", "probe", "message"),
    [
        ("wipes-registry", "registry-entry", "is gone"),
        pytest.param("truncates-registry", "registry-entry", "is damaged", marks=pytest.mark.full),
        ("swaps-container", "container", "has another id"),
    ],
)
def test_the_same_manifest_goes_red_on_a_broken_build(cli, tmp_path, bug, probe, message):
    said = cli("run", STORY, "--tool", BOXCTL, "--exe", build(bug), code=1, cwd=tmp_path)
    failure = cli.only["failure"]
    assert (failure["phase"], failure["probe"]) == ("simulated reboot", probe)
    assert message in failure["message"]
    assert message in said
    assert cli.only["tool"]["path"] == str(build(bug))


@pytest.mark.parametrize("bug", ["status-hangs", pytest.param("status-holds-pipes", marks=pytest.mark.full)])
def test_a_status_that_stalls_fails_within_its_limit(cli, tmp_path, bug):
    manifest = story(tmp_path / "s.yaml", [{"tool": {"verb": "status", "within": "2s"}}], given=[{"tool": "create"}])
    cli("run", manifest, "--tool", BOXCTL, "--build", bug, code=1)
    (step,) = cli.only["phases"][1]["items"]
    assert (cli.only["failure"]["probe"], step["status"]) == ("tool", "failed")
    assert 2 <= step["duration_s"] < 5
    tree = (cli.latest / cli.only["folder"] / "processes.txt").read_text()
    assert "gateway start" in tree
    assert "sleep 86400" not in tree


def test_a_fault_that_hits_nothing_is_not_green(cli, tmp_path):
    cli("run", story(tmp_path / "s.yaml", ["stop-container"]), "--tool", TOY, code=3)
    assert cli.results["verdict"] == "inconclusive"
    assert "no container matches" in cli.only["failure"]["message"]


def test_nothing_selected_is_not_green(cli, tmp_path):
    assert "did you mean 'nightly'" in cli("run", "--suite", "nighty", code=3)
    assert (cli.results["verdict"], cli.results["scenarios"]) == ("inconclusive", [])
    assert "nothing is selected" in cli("run", code=3, cwd=tmp_path)


def test_an_absent_executable_is_a_skip(cli, tmp_path):
    profile = write(tmp_path / "gone.yaml", TOY.read_text().replace("./toy", "no-such-tool").replace("[helper]", "[]"))
    assert "no-such-tool is not on PATH" in cli("run", STORY, "--tool", profile, code=3)
    assert cli.only["verdict"] == "skipped"


@pytest.fixture
def toy_suite(tmp_path):
    home = tmp_path / "my suite"
    shutil.copytree(TOY.parent, home / "fixtures/toy")
    shutil.copy(ROOT / "conftest.py", home)
    return home


@pytest.mark.parametrize(
    ("do", "expect", "code", "verdict", "cause"),
    [
        ([], [{"file": "nothing"}], 0, "known-failure", "~/nothing: it is not there"),
        ([], [{"file": "~"}], 1, "failed", "did not happen"),
        ([{"shell": "false"}], [{"file": "nothing"}], 1, "failed", "exited 1 (the known failure is at main/file"),
        ([], [{"file": "nothing"}, "registry-entry"], 1, "failed", "is missing (the known failure is at"),
        (["stop-container"], [{"file": "nothing"}], 3, "inconclusive", "no container matches"),
    ],
)
def test_a_known_failure_must_fail_there_and_only_there(cli, toy_suite, do, expect, code, verdict, cause):
    story(toy_suite / "manifests/s.yaml", do, expect)
    entry = "{manifest: s, known-failure: {at: main/file, matches: not there, reason: not yet}}"
    write(toy_suite / "scenarios/toy.yaml", f"version: 1\ntool: toy\nscenarios: [{entry}]")
    cli("run", code=code, cwd=toy_suite)
    assert cli.only["verdict"] == verdict
    assert cause in cli.only["failure"]["message"]


def test_a_suite_adds_a_step_and_a_probe(cli, toy_suite):
    write(
        toy_suite / "fixtures/toy/steps.py",
        """
        from outlast import Context, Options, step

        class Marks(Options):
            main = "text"
            text: str

        @step("mark")
        def mark(context: Context, options: Marks):
            context.host.agent.write(context.own_path("mark"), options.text.encode())
        """,
    )
    write(
        toy_suite / "probes/marked.py",
        """
        import outlast

        @outlast.probe("marked")
        def marked(context):
            assert context.host.agent.read(context.path("mark")) == context.values["name"].encode(), "another mark"

        @outlast.probe("buggy")
        def buggy(context):
            return 1 / 0
        """,
    )
    story(toy_suite / "manifests/green.yaml", [{"mark": "${{ name }}"}], ["marked"])
    story(toy_suite / "manifests/red.yaml", [{"mark": "other"}], ["marked"])
    story(toy_suite / "manifests/crash.yaml", [], ["buggy"])
    write(toy_suite / "scenarios/toy.yaml", "version: 1\ntool: toy\nscenarios: [green, red, crash]")
    cli("validate", cwd=toy_suite)
    assert "ZeroDivisionError" in cli("run", "-n", "2", code=1, cwd=toy_suite)
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["passed", "failed", "inconclusive"]
    assert cli.results["scenarios"][1]["failure"]["message"] == "another mark"


@pytest.mark.full
def test_plain_pytest_with_xdist_junit_and_allure(cli, tmp_path):
    junit, allure = tmp_path / "junit.xml", tmp_path / "allure"
    words = ("scenarios", "-n", "2", "-k", "boxctl and reboot-recovery", f"--junitxml={junit}", f"--alluredir={allure}")
    said = cli.pytest(*words, "--build", "swaps-container", "--tool", "boxctl", code=1)
    assert "2 failed" in said
    assert "simulated reboot/container" in said
    assert "player.py" not in said
    assert len(ElementTree.parse(junit).findall(".//testcase/failure")) == 2
    entries = [json.loads(path.read_text()) for path in allure.glob("*-result.json")]
    assert [entry["status"] for entry in entries] == ["failed"] * 2
    assert [step["status"] for step in entries[0]["steps"][1]["steps"]] == [*["passed"] * 4, "failed"]
    assert cli.results["verdict"] == "failed"


def test_plain_pytest_is_not_green_for_skips_or_nothing(cli, tmp_path, engine):
    words = ("scenarios/boxctl.yaml", "-k", "real-reboot", "--host", "local")
    assert "1 skipped" in cli.pytest(*words, code=1, env={"DOCKER_HOST": engine})
    assert "reboot" in cli.only["reason"]
    cli.pytest("scenarios", "-k", "no-such-scenario", code=5)
    assert "boxctl/post-reboot-recovery" in cli.pytest("scenarios", "--collect-only", "-q", "--suite", "pr")


PYTHON_SCENARIOS = """
import pytest

pytestmark = pytest.mark.tool("toy")

@pytest.mark.parametrize("size", [3, 4])
def test_sizes(scenario, size):
    with scenario.phase("register"):
        scenario.do({"tool": "register"})
        scenario.expect({"registry-entry": {"fields": {"size": size}}})

def test_plain_assert(scenario, host, tool):
    assert host.agent.read(tool.registry_file()) == b"something"

def test_swallowed(scenario):
    with pytest.raises(AssertionError), scenario.phase("only"):
        scenario.expect("registry-entry")

def test_checks_nothing(scenario):
    with scenario.phase("only"):
        scenario.do({"tool": "register"})

def test_misspelt(scenario):
    with scenario.phase("only"):
        scenario.do("rebot")

@pytest.fixture
def spoiler(scenario):
    yield
    raise RuntimeError("no way out")

def test_bad_teardown(scenario, spoiler):
    assert scenario.name

@pytest.mark.skip(reason="not today")
def test_skipped(scenario):
    assert scenario.name

def test_unrelated():
    assert True
"""


def test_python_scenarios(cli, toy_suite):
    write(toy_suite / "scenarios/test_toy.py", PYTHON_SCENARIOS)
    said = cli.pytest("scenarios", "-n", "2", code=1, cwd=toy_suite)
    assert "scenarios/test_toy.py:12" in said
    assert "did you mean 'reboot'" in said
    results = {one["id"].removeprefix("toy/test_"): one for one in cli.results["scenarios"]}
    assert {name: one["verdict"] for name, one in results.items()} == {
        "sizes[3]": "passed",
        "sizes[4]": "failed",
        "plain_assert": "failed",
        "swallowed": "failed",
        "checks_nothing": "inconclusive",
        "misspelt": "inconclusive",
        "bad_teardown": "inconclusive",
        "skipped": "skipped",
    }
    causes = {
        "sizes[4]": "has size = 3",
        "plain_assert": "assert None == b'something'",
        "swallowed": "is missing",
        "checks_nothing": "nothing was checked",
        "misspelt": "unknown step 'rebot'",
        "bad_teardown": "teardown failed: RuntimeError: no way out",
    }
    for name, cause in causes.items():
        assert cause in results[name]["failure"]["message"]
    assert results["skipped"]["reason"] == "not today"


INTERRUPTED_ON_NO_LINE = """
import signal
import pytest

def interrupt():
    signal.raise_signal(signal.SIGINT)

interrupt.__code__ = interrupt.__code__.replace(co_linetable=b"")

@pytest.mark.tool("toy")
def test_interrupted(scenario):
    interrupt()
"""


def test_ctrl_c_at_an_instruction_that_has_no_line(cli, toy_suite):
    write(toy_suite / "scenarios/test_toy.py", INTERRUPTED_ON_NO_LINE)
    cli.pytest("scenarios", code=pytest.ExitCode.INTERRUPTED, cwd=toy_suite)
    assert cli.only["verdict"] == "cancelled"


@pytest.mark.full
def test_a_listed_python_scenario_runs_by_id(cli):
    cli("run", "boxctl/many-boxes", "--build", "wipes-registry", code=1)
    assert cli.only["failure"]["phase"] == "stop box 0"


def test_list(cli):
    rows = json.loads(cli("list", "--suite", "pr", "--tool", "compose", "--json"))
    assert [(row["id"], row["needs"]) for row in rows] == [
        ("compose/post-reboot-recovery", []),
        ("compose/real-reboot-recovery", ["reboot"]),
    ]
    assert "toy/survives-power-cut" in cli("list", "--tool", TOY)


@pytest.mark.full
def test_a_copy_of_the_suite_under_tmp_is_visible_on_the_host(cli, tmp_path):
    cli("run", "boxctl/post-reboot-recovery", cwd=copy_suite(tmp_path / "copy"))
    assert cli.only["tool"]["path"] == str(tmp_path / "copy/fixtures/boxctl/boxctl")
