"""A check written in Python counts only if it has run."""

import pytest
from support import TOY, story, write

PROBES = """
from outlast import Failed, probe


@probe("async-yes")
async def yes(context):
    return "it ran"


@probe("async-no")
async def no(context):
    raise Failed("it never holds")


@probe("generator")
def generator(context):
    yield


@probe("works")
def works(context):
    assert context.tool.name == "toy"
    return "the suite's own"
"""
TESTS = """
def test_subtests(scenario, subtests):
    for number in range(2):
        with subtests.test(number=number):
            assert number == 0


def test_good_subtests(scenario, subtests):
    with subtests.test():
        assert scenario.name


def test_unreached(scenario):
    for container in scenario.host.docker.containers():
        assert container["State"] == "nonsense"


def test_reached_in_a_helper(scenario):
    check(scenario)


def check(scenario):
    assert scenario.name
"""
VERDICTS = {
    "async-yes": "passed",
    "async-no": "failed",
    "generator": "inconclusive",
    "works": "passed",
    "subtests": "failed",
    "good-subtests": "passed",
    "unreached": "inconclusive",
    "reached-in-a-helper": "passed",
}
CAUSES = {
    "async-no": "it never holds",
    "generator": "its checks never ran",
    "subtests": "assert 1 == 0",
    "unreached": "nothing was checked",
}


@pytest.fixture
def suite(tmp_path):
    root = tmp_path / "suite"
    write(root / "probes/own.py", PROBES)
    write(root / "scenarios/test_own.py", TESTS)
    entries = []
    for name in VERDICTS:
        if f'"{name}"' in PROBES:
            story(root / f"manifests/{name}.yaml", [], [name])
            entries.append(name)
        else:
            entries.append(f'{{test: "test_own.py::test_{name.replace("-", "_")}"}}')
    write(root / "scenarios/toy.yaml", f"version: 1\ntool: {TOY}\nscenarios: [{', '.join(entries)}]")
    return root


def verdicts(cli):
    return {result["id"].removeprefix("toy/"): result["verdict"] for result in cli.results["scenarios"]}


def test_only_a_check_that_ran_and_held_is_green(cli, suite):
    cli("run", code=1, cwd=suite)
    assert verdicts(cli) == VERDICTS
    failures = {result["id"].removeprefix("toy/"): result.get("failure") for result in cli.results["scenarios"]}
    for name, cause in CAUSES.items():
        assert cause in failures[name]["message"]


def test_no_python_check_is_green_while_assertions_are_off(cli, suite):
    said = cli("run", "toy/works", "toy/reached-in-a-helper", code=3, cwd=suite, env={"PYTHONOPTIMIZE": "1"})
    assert set(verdicts(cli).values()) == {"inconclusive"}
    assert "unset PYTHONOPTIMIZE" in said
