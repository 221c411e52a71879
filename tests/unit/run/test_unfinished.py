"""What is concluded from a run that did not finish, and how reports are replaced."""

from pathlib import Path

import pytest
from support import run_of

from outlast.ci import decision
from outlast.ci.gathering import Gathered
from outlast.reports import atomic
from outlast.run import trend
from outlast.run.plan_file import Plan, Planned


def cut_short(run):
    return run.model_copy(update={"verdict": "cancelled"})


@pytest.mark.parametrize(("unfinished", "verdict"), [("required", "inconclusive"), ("optional", "passed")])
def test_the_gate_takes_no_required_pass_from_a_run_that_did_not_finish(unfinished, verdict):
    names = ("required", "optional")
    planned = [Planned(id=name, required=name == "required", why=[], shard=1) for name in names]
    runs = {Path(name): run_of("passed", name=name, plan="p", commit="c") for name in names}
    runs[Path(unfinished)] = cut_short(runs[Path(unfinished)])
    plan = Plan(plan="p", commit="c", shards=[], scenarios=planned)
    assert decision.decide(plan, Gathered(runs), "c").verdict == verdict


def test_a_scenario_with_attempts_still_to_come_is_not_fixed():
    news = trend.compare([cut_short(run_of("passed", "cancelled", start=1))], [run_of("failed")])
    assert (news["fixed"], news["not run"]) == ({}, {"the rest of run1": "it did not finish"})


def test_no_report_is_replaced_unless_all_can_be_written(tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("cancelled")
    with pytest.raises(FileNotFoundError):
        atomic.write({summary: "passed", tmp_path / "missing/results.json": "passed"})
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("summary.md", "cancelled")]
