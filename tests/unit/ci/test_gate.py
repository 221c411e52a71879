"""The gate's decision, and the trend between nights."""

from pathlib import Path

import pytest
from support import run_of

from outlast.ci import decision, executables, gate_markdown
from outlast.ci.gathering import Gathered
from outlast.model import results
from outlast.model.results import Failure
from outlast.reports import markdown
from outlast.run import trend
from outlast.run.plan_file import Plan, Planned


def decide(*runs, names=("t/a",)):
    made = Plan(
        plan="p", commit="c", shards=[], scenarios=[Planned(id=n, required=True, why=[], shard=1) for n in names]
    )
    stamped = [run.model_copy(update={"plan": "p", "commit": "c"}) for run in runs]
    return decision.decide(made, Gathered({Path(str(index)): run for index, run in enumerate(stamped)}), "c")


@pytest.mark.parametrize(
    ("runs", "verdict"),
    [
        ([["passed"]], "passed"),
        ([["known-failure"]], "passed"),
        ([["skipped"]], "inconclusive"),
        ([["cancelled"]], "inconclusive"),
        ([["inconclusive"]], "inconclusive"),
        ([["inconclusive", "passed"]], "inconclusive"),
        ([["inconclusive"], ["passed"]], "passed"),
        ([["passed"], ["inconclusive"]], "inconclusive"),
        ([["failed"], ["passed"]], "failed"),
        ([["passed", "failed", "passed"]], "failed"),
        ([[]], "inconclusive"),
    ],
)
def test_the_gate_reads_each_scenario_and_not_a_runs_own_verdict(runs, verdict):
    assert decide(*(run_of(*verdicts) for verdicts in runs)).verdict == verdict


def test_a_comment_keeps_the_verdict_and_the_failures_within_its_limit():
    names = [f"tool/scenario-{number}" for number in range(3000)]
    runs = [run_of("failed" if name.endswith("99") else "passed", name=name) for name in names]
    for run in runs[99::100]:
        run.scenarios[0].failure = Failure(message="é" * 2000)
    comment = gate_markdown.render(decide(*runs, names=names), markdown.COMMENT_LIMIT)
    assert len(comment.encode()) <= 65536
    assert comment.startswith("## Outlast gate: ❌ failed")
    assert comment.count("| ❌ failed |") == 30
    assert comment.endswith("The run's reports have them all.")


@pytest.mark.parametrize(
    ("earlier", "tonight", "news"),
    [
        ([["passed"]], ["failed"], ["newly failing"]),
        ([], ["inconclusive"], ["newly failing"]),
        ([["failed"]], ["failed"], ["still failing"]),
        ([["failed"]], ["passed"], ["fixed"]),
        ([["failed"]], ["skipped"], ["not run"]),
        ([["passed"]], ["passed", "failed"], ["newly failing", "flaky"]),
        ([["failed"], ["passed"], ["failed"]], ["passed"], ["flaky", "fixed"]),
        ([["passed"]], ["passed"], []),
    ],
)
def test_trend(earlier, tonight, news):
    found = trend.compare([run_of(*tonight)], [run_of(*night, start=start) for start, night in enumerate(earlier)])
    assert [kind for kind in found if found[kind]] == news


BUILT = {"name": "t", "path": "/a/out/t", "version": "t 1 in /a at 10:01:02", "sha256": "1", "from_suite": "../out/t"}


@pytest.mark.parametrize(
    ("other", "is_the_same"),
    [
        ({"path": "/b/out/t", "version": "t 1 in /b at 10:03:04", "sha256": "2"}, True),
        ({"path": "/copy/t", "from_suite": "../../copy/t"}, True),
        ({"path": "/runner/t", "version": "unknown", "sha256": None, "from_suite": None}, True),
        ({"name": "another", "version": "2"}, True),
        ({"path": "/opt/t", "sha256": "2", "from_suite": "../../opt/t"}, False),
        ({"version": "t 2 in /a at 10:01:02"}, False),
    ],
)
def test_two_builds_of_one_commit_are_one_executable(other, is_the_same):
    both = [
        results.Result(id="t/a", verdict="passed", host="h", tool=facts, fingerprint=facts["sha256"] and facts)
        for facts in (BUILT, BUILT | other)
    ]
    assert (executables.differences(both) == []) == is_the_same
