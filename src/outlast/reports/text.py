"""Explains in plain text why a scenario did not pass. The terminal, pytest, JUnit and Allure all show this text."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

from outlast.model.results import NO_CAUSE, Failure, Item, Output, Phase, Result
from outlast.model.verdicts import Status
from outlast.redact import inert, plain

MARKS: dict[Status, str] = {
    "passed": "ok",
    "failed": "FAIL",
    "inconclusive": "????",
    "not-applicable": "n/a",
    "not-run": "-",
}
MARK_OF_UNFINISHED = "...."
QUOTE = "  | "
MOST_QUOTED_LINES = 30
MOST_DETAIL_LINES = 10
MOST_EARLIER_STEPS = 3
LONGEST_QUOTED_LINE = 500
LONGEST_ITEM_MESSAGE = 160


def safe(text: str) -> str:
    """The text without terminal escapes, and without anything that a CI runner would take for a command."""
    return inert(plain(text))


def shortened(text: str, most: int, gap: str = "[...]") -> str:
    """The text or, if it has over `most` characters, its start and its end with `gap` on a line between them."""
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\n{gap}\n{text[-half:]}"


def explain(result: Result) -> str:
    """What was done, what was lost and how to run it again; and then the phases and the evidence."""
    failure = result.failure
    lines = [result.title] if result.title else []
    if failure:
        lines += _failure_lines(failure, steps_before_failure(result))
        lines += _field("cause", cause_of(result))
        lines += _field("remedy", failure.cause.remedy if failure.cause else None)
        lines += _field("holds", where_it_holds(failure.holds_on))
        lines += _field("finding", failure.finding)
    lines += _field("reason", result.reason)
    lines += [f"rerun: {result.rerun}", ""]
    for phase in result.phases:
        lines += _phase_lines(phase, failure)
    lines += _block("diagnosis", "\n".join(result.diagnosis))
    diff_is_shown_above = failure is not None and failure.observed == result.diff
    if not diff_is_shown_above:
        lines += _block("state diff", _with_less_detail(result.diff))
    if command := _last_command(result):
        lines += _block(f"last command ({command.ending})", f"$ {command.line}\n{command.tail}")
    lines += _block("notes", "\n".join(result.notes))
    return safe("\n".join(lines).strip("\n"))


def where_it_holds(holds_on: Mapping[str, bool]) -> str | None:
    words = [f"{'on' if holds else 'not on'} default {name}" for name, holds in holds_on.items()]
    if holds_on.get("ext4") is False:
        words.append("on ext4 with `noauto_da_alloc`")
    return "; ".join(words) or None


def cause_of(result: Result) -> str | None:
    """A scenario for which no cure was tried says nothing of a cause."""
    if result.failure and result.failure.cause:
        return result.failure.cause.sentence
    return NO_CAUSE if result.replays else None


def steps_before_failure(result: Result) -> str:
    """The steps of the phase that failed. A phase with none judges earlier phases, so it gets their last steps."""
    steps = [[item for item in phase.items if item.section == "do"] for phase in result.phases]
    if not steps:
        return ""
    shown = steps[-1] or list(itertools.chain(*steps))[-MOST_EARLIER_STEPS:]
    return "; ".join(step.text for step in shown if step.status == "passed")


def note_lines(result: Result) -> list[str]:
    """A line for each thing that the scenario could not check, for a report that does not explain a pass."""
    return [safe(f"note: {' '.join(note.split())}") for note in result.notes]


def _mark(status: Status) -> str:
    return MARKS.get(status, MARK_OF_UNFINISHED).ljust(4)


def _phase_lines(phase: Phase, failure: Failure | None) -> list[str]:
    """A phase that passed is folded to one line. Any other has a line for each of its steps and probes."""
    lines = [f"{_mark(phase.status)} phase {phase.name} ({phase.duration_s:.1f}s)"]
    if phase.status != "passed":
        lines += [_item_line(item, failure) for item in phase.items]
    return lines


def _item_line(item: Item, failure: Failure | None) -> str:
    line = f"     {_mark(item.status)} {item.section} {item.text}"
    message = item.message.partition("\n")[0][:LONGEST_ITEM_MESSAGE]
    is_shown_below = failure is not None and failure.message == item.message
    if message and item.status != "passed" and not is_shown_below:
        line += f"  [{message}]"
    return line


def _failure_lines(failure: Failure, steps: str) -> list[str]:
    headline = ": ".join(part for part in (failure.where, failure.at, failure.message) if part)
    return [
        *_quoted(headline, first_prefix="", prefix=QUOTE),
        *_field("after", steps),
        *_field("expected", failure.expected),
        *_field("observed", failure.observed),
    ]


def _with_less_detail(diff: str) -> str:
    """The details of a change are indented below it. Those of one large file must not crowd out the other changes."""
    lines = []
    for is_detail, group in itertools.groupby(diff.splitlines(), key=lambda line: line.startswith(" ")):
        run = list(group)
        if is_detail and len(run) > MOST_DETAIL_LINES:
            run[MOST_DETAIL_LINES:] = ["    [...]"]
        lines += run
    return "\n".join(lines)


def _last_command(result: Result) -> Output | None:
    """A command that went well before the phase that failed has nothing to say about the failure."""
    commands = [(phase, command) for phase in result.phases for item in phase.items for command in item.commands]
    if not commands:
        return None
    phase, command = commands[-1]
    is_unrelated = result.verdict == "failed" and phase.status == "passed" and command.ending == "exited 0"
    return None if is_unrelated else command


def _field(name: str, value: str | None) -> list[str]:
    """A value beside its name, or nothing if it is empty."""
    if not value:
        return []
    return _quoted(value, first_prefix=f"  {name}: ", prefix=" " * len(name) + QUOTE)


def _block(title: str, text: str) -> list[str]:
    """A text below its title, or nothing if it is blank."""
    if not text.strip():
        return []
    return ["", f"{title}:", *_quoted(text, first_prefix=QUOTE, prefix=QUOTE)]


def _quoted(text: str, first_prefix: str, prefix: str) -> list[str]:
    """Start every line of the tool's text with a prefix, so that none can pose as a line of the report."""
    lines = []
    for line, group in itertools.groupby(text.rstrip().split("\n")):
        times = len(list(group))
        shown = shortened(line, LONGEST_QUOTED_LINE).replace("\n", " ")
        lines.append(f"{shown}  [{times} times]" if times > 1 and line.strip() else shown)
    if len(lines) > MOST_QUOTED_LINES:
        half = MOST_QUOTED_LINES // 2
        lines = [*lines[:half], "[...]", *lines[-half:]]
    return [first_prefix + lines[0], *(prefix + line for line in lines[1:])]
