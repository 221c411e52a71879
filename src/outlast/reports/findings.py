"""A failure as a finding is reported."""

from __future__ import annotations

import re

from outlast.model.facts import NAME
from outlast.model.results import WORST_HARM_FIRST, Failure, Output, Result
from outlast.model.sweeps import ReportedFinding
from outlast.player.stage import ANY_NAME, PLAIN_NAMES, with_plain_names
from outlast.reports import circumstances, steps
from outlast.reports.tools_words import ToolsWords, command_line, harm_of

ANOTHER_INSTANCE = re.compile(rf"(?:(?<=entry of )|(?<=data of )){NAME}[a-z]\b")


def rank(finding: ReportedFinding) -> tuple[bool, int, int]:
    """The worst comes first. One that default ext4 prevents is met by few, whatever it would lose."""
    is_prevented = finding.holds_on.get("ext4") is False
    return is_prevented, WORST_HARM_FIRST.index(finding.harm), circumstances.of(finding.fault).rarity


def words_of(failure: Failure) -> str:
    """How it failed, without the instance's random name."""
    return ANY_NAME.sub(NAME, failure.message.partition("\n")[0])


def reported(result: Result, failure: Failure, done: str, cells: list[str]) -> ReportedFinding:
    """`done` is the sentence that leads up to the failure."""
    words = ToolsWords(result, failure)
    failing, summary = words.failing, words.translated(failure.message.partition("\n")[0])
    if failing:
        failing = Output(line=command_line(failing.line), ending=failing.ending, tail=with_plain_names(failing.tail))
    return ReportedFinding(
        title=words.title(),
        summary=f"{summary}."
        if summary.startswith(tuple(PLAIN_NAMES.values()))
        else f"{summary[:1].upper()}{summary[1:]}.",
        plain_cause=words.translated(failure.cause.sentence) if failure.cause else None,
        failing=failing,
        fault=words.fault,
        kernel=result.kernel,
        holds_on=failure.holds_on,
        logs={with_plain_names(name): with_plain_names(log) for name, log in failure.logs.items()},
        script=failure.script,
        id=failure.finding or "",
        first_seen=result.start,
        cause=failure.cause,
        at=failure.at,
        words=words_of(failure),
        cells=cells,
        manifest=None,
        harm=harm_of(failure),
        sentence=f"{done} {ANOTHER_INSTANCE.sub('the other instance', words_of(failure))}.",
        expected=failure.expected,
        observed=failure.observed,
        link=result.folder,
        promise=failure.breach.promise if failure.breach else None,
        subject=failure.breach.subject if failure.breach else None,
        steps=steps.in_plain_words(result, failure),
        tools=result.tools,
        trace=result.trace,
    )
