"""How problems become the verdict of a scenario, and scenarios the verdict of a run."""

import dataclasses

import pytest
from support import run_of

from outlast.files.catalogue import KnownFailure
from outlast.files.manifest import Location
from outlast.model import results
from outlast.model.results import BreachId
from outlast.player.outcome import ExpectedFailure, Outcome
from outlast.player.problems import Problem

THERE = Problem("failed", "it is gone", "reboot", "container")
ELSEWHERE = Problem("failed", "it is empty", "reboot", "file")


def known(at="reboot/container", **keys):
    return ExpectedFailure(KnownFailure(at=at, reason="a bug", **keys), Location.parse(at), None)


def settled(*problems, checks=1, listed=()):
    outcome = Outcome(listed)
    for problem in problems:
        outcome.problems += outcome.without_known([problem])
    outcome.checks = checks
    outcome.settle()
    return outcome


def test_a_scenario_that_checked_nothing_does_not_pass():
    assert settled().verdict == "passed"
    assert settled(checks=0).verdict == "inconclusive"


def test_a_failure_after_a_fault_that_missed_is_inconclusive():
    outcome = Outcome()
    outcome.problems.append(THERE)
    outcome.cast_doubt("the trap was not sprung")
    outcome.checks = 1
    assert outcome.settle() == "inconclusive"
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
    assert settled(*problems, listed=[known(matches="gone")]).verdict == verdict


def test_a_known_failure_that_would_fit_any_failure_at_its_place_is_a_question():
    outcome = settled(THERE, listed=[known()])
    assert outcome.verdict == "inconclusive"
    assert "add `matches: PATTERN`" in outcome.headline.message


def test_each_of_several_known_failures_must_happen():
    listed = [known(matches="gone"), known("reboot/file", matches="empty")]
    assert settled(THERE, ELSEWHERE, listed=listed).verdict == "known-failure"
    assert "at reboot/file did not happen" in settled(THERE, listed=listed).headline.message


def test_a_known_breach_is_told_by_its_subject_in_any_phase():
    def breach(subject, phase="cut", promise="data"):
        identity = BreachId(promise=promise, subject=subject, harm="lost data")
        return Problem("failed", "it is gone", phase, "promises", promise, breach=identity)

    listed = [known("cut/data", subject="~/*.key")]
    assert settled(breach("~/NAME.key"), breach("~/NAME.key", "later"), listed=listed).verdict == "known-failure"
    assert settled(breach("~/NAME.key"), breach("~/NAME.db"), listed=listed).verdict == "failed"
    moved = settled(breach("~/NAME.key", promise="finished"), listed=listed)
    assert "the known failure is at cut/data, and this is at cut/finished" in moved.headline.message


@pytest.mark.parametrize(
    ("pattern", "verdict"), [("is gone$", "known-failure"), ("^no one", "known-failure"), ("hangs", "failed")]
)
def test_another_failure_at_the_same_probe_is_red(pattern, verdict):
    outcome = settled(dataclasses.replace(THERE, observed="seen:\nno one"), listed=[known(matches=pattern)])
    assert outcome.verdict == verdict


@pytest.mark.parametrize(("observed", "verdict"), [("(empty)", "known-failure"), ("(no entry)", "failed")])
def test_a_second_probe_that_sees_the_very_same_is_no_other_failure(observed, verdict):
    first = dataclasses.replace(THERE, observed="(empty)")
    second = dataclasses.replace(first, phase="elsewhere", id="second", observed=observed)
    outcome = settled(first, second, listed=[known(matches="empty|entry")])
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
