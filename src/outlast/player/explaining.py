"""Adding to a failure all that its report needs: what the tool said, its cause, where it holds, and a script."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable

from outlast.context.context import Context
from outlast.model.cures import FileSystem
from outlast.player import blaming, by_hand, failing_commands, tool_logs
from outlast.player.inquiry import Inquiry, OutOfTime
from outlast.player.job import Job
from outlast.player.problems import Problem


def with_what_the_tool_said(context: Context, problem: Problem) -> Problem:
    said = dataclasses.replace(
        problem.explanation,
        commands=[failing_commands.as_output(context, each) for each in failing_commands.up_to(context, problem)],
        logs=tool_logs.last_lines(context),
    )
    return dataclasses.replace(problem, explanation=said)


def known_ones_last(inquiry: Inquiry, job: Job) -> list[Problem]:
    """In a sweep, a failure is a known finding only if that finding's cure removes it, so it hides no other."""
    problems = inquiry.problems
    if problems[0].finding in job.known_findings:
        return problems
    finding, remaining = inquiry.recognise(job.known_findings, is_confirmed=not job.takes_the_host_of)
    if finding is None:
        return problems
    remaining = [each for each in remaining if each.finding not in job.known_findings]
    cured = [dataclasses.replace(each, known_as=finding) for each in problems if each not in remaining]
    return [*remaining, *cured]


def explained(inquiry: Inquiry, job: Job, began: float, run_script: Callable[[str], int | None]) -> Problem:
    """The most telling comes first, and what there is no time for is left out."""
    context, problem = inquiry.context, inquiry.problems[0]
    found = dataclasses.replace(problem.explanation, holds_on={})
    # A sweep plays the scenario only for the inquiry's sake, so that time counts too.
    inquiry.ends_at = min(began + job.inquiry_s, job.deadline) if job.deadline else time.time() + job.inquiry_s

    def try_on(file_system: FileSystem) -> None:
        if (holds := inquiry.holds_on(file_system)) is not None:
            found.holds_on[file_system] = holds

    with contextlib.suppress(OutOfTime):
        try_on("ext4")
        proof = inquiry.prove(is_confirmed=job.deadline is not None)
        if proof:
            found.cause = proof.cause
            blaming.draw(context, problem, proof.calls)
        try_on("XFS")
        if proof and time.time() < inquiry.ends_at:
            found.script = by_hand.script(context, problem, proof, run_script)
    return dataclasses.replace(problem, explanation=found)
