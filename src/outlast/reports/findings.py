"""A failure as a finding is reported."""

from __future__ import annotations

from outlast.model.facts import NAME
from outlast.model.results import Failure, Harm, Result
from outlast.model.sweeps import ReportedFinding
from outlast.player.stage import ANY_NAME
from outlast.reports import steps

LOSS_PROBES = ("registry-entry", "container", "nothing-lost", "file", "volume", "census")


def harm_of(failure: Failure) -> Harm:
    if failure.breach:
        return failure.breach.harm
    return "lost data" if failure.probe in LOSS_PROBES else "does not work"


def words_of(failure: Failure) -> str:
    """How it failed, without the instance's random name."""
    return ANY_NAME.sub(NAME, failure.message.partition("\n")[0])


def reported(result: Result, failure: Failure, done: str, cells: list[str]) -> ReportedFinding:
    """`done` is the sentence that leads up to the failure."""
    return ReportedFinding(
        id=failure.finding or "",
        first_seen=result.start,
        cause=failure.cause,
        at=failure.at,
        words=words_of(failure),
        cells=cells,
        manifest=None,
        harm=harm_of(failure),
        sentence=f"{done} {words_of(failure)}.",
        expected=failure.expected,
        observed=failure.observed,
        link=result.folder,
        promise=failure.breach.promise if failure.breach else None,
        subject=failure.breach.subject if failure.breach else None,
        steps=steps.in_plain_words(result),
        tools=result.tools,
        trace=result.trace,
    )
