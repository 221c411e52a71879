"""How problems become the verdict of a scenario, and scenarios the verdict of a run."""

import dataclasses

import pytest
from support import run_of

from outlast.files.manifest import Location
from outlast.model import results
from outlast.player.outcome import ExpectedFailure, Outcome, Problem

KNOWN = ExpectedFailure("reboot/container", Location("reboot", "container"), None)
THERE = Problem("failed", "it is gone", "reboot", "container")
ELSEWHERE = Problem("failed", "it is empty", "reboot", "file")


def settled(*problems, checks=1):
    outcome = Outcome()
    outcome.problems += problems
    outcome.settle(checks)
    return outcome


def test_a_scenario_that_checked_nothing_does_not_pass():
    assert settled().verdict == "passed"
    assert settled(checks=0).verdict == "inconclusive"


def test_a_failure_after_a_fault_that_missed_is_inconclusive():
    outcome = Outcome()
    outcome.problems.append(THERE)
    outcome.cast_doubt("the trap was not sprung")
    assert outcome.settle(1) == "inconclusive"
    assert outcome.headline.message == "the trap was not sprung, so this may mean nothing: it is gone"


@pytest.mark.parametrize(
    ("problems", "verdict"),
    [
        ([THERE], "known-failure"),
        ([THERE, ELSEWHERE], "failed"),
        ([ELSEWHERE], "failed"),
        ([], "failed"),
        ([Problem("inconclusive", "it could not look", "reboot", "container")], "inconclusive"),
    ],
)
def test_only_the_known_failure_is_green(problems, verdict):
    outcome = settled(*problems)
    outcome.apply_known_failure(KNOWN)
    assert outcome.verdict == verdict


@pytest.mark.parametrize(
    ("pattern", "verdict"), [("is gone$", "known-failure"), ("^no one", "known-failure"), ("hangs", "failed")]
)
def test_another_failure_at_the_same_probe_is_red(pattern, verdict):
    outcome = settled(dataclasses.replace(THERE, observed="seen:\nno one"))
    outcome.apply_known_failure(dataclasses.replace(KNOWN, pattern=pattern))
    assert outcome.verdict == verdict


@pytest.mark.parametrize(("observed", "verdict"), [("(empty)", "known-failure"), ("(no entry)", "failed")])
def test_a_second_probe_that_sees_the_very_same_is_no_other_failure(observed, verdict):
    first = dataclasses.replace(THERE, observed="(empty)")
    outcome = settled(first, dataclasses.replace(first, phase="elsewhere", id="second", observed=observed))
    outcome.apply_known_failure(dataclasses.replace(KNOWN, pattern="empty|entry"))
    assert outcome.verdict == verdict


def test_trouble_in_teardown_spoils_a_pass_but_does_not_replace_a_failure():
    passed, failed = settled(), settled(THERE)
    for outcome in (passed, failed):
        outcome.mark_inconclusive("the host could not be cleared")
    assert (passed.verdict, failed.verdict, failed.headline) == ("inconclusive", "failed", THERE)


@pytest.mark.parametrize(
    ("verdicts", "options", "overall"),
    [
        (["passed", "known-failure"], {}, "passed"),
        ([], {}, "inconclusive"),
        (["passed", "skipped"], {}, "inconclusive"),
        (["passed", "skipped"], {"allow_skips": True}, "passed"),
        (["skipped"], {"allow_skips": True}, "inconclusive"),
        (["inconclusive", "failed"], {}, "failed"),
        (["passed"], {"has_problems": True}, "inconclusive"),
        (["failed"], {"interrupted": True}, "cancelled"),
    ],
)
def test_the_verdict_of_a_run(verdicts, options, overall):
    assert results.overall(run_of(*verdicts).scenarios, **options) == overall
