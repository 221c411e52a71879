"""Explains in plain text why a scenario did not pass. The terminal, pytest, JUnit and Allure all show this text."""

from __future__ import annotations

from outlast.model.results import Failure, Item, Output, Phase, Result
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
    """The phases, the failure, the evidence, and the command that runs the scenario again."""
    failure = result.failure
    lines = [result.title] if result.title else []
    for phase in result.phases:
        lines += _phase_lines(phase, failure)
    if failure:
        lines += _failure_lines(failure)
    lines += _field("reason", result.reason)
    lines += _block("diagnosis", "\n".join(result.diagnosis))
    diff_is_shown_above = failure is not None and failure.observed == result.diff
    if not diff_is_shown_above:
        lines += _block("state diff", result.diff)
    if command := _last_command(result):
        lines += _block(f"last command ({command.ending})", f"$ {command.line}\n{command.tail}")
    lines += _block("notes", "\n".join(result.notes))
    lines += ["", f"rerun: {result.rerun}"]
    return safe("\n".join(lines).strip("\n"))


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


def _failure_lines(failure: Failure) -> list[str]:
    headline = ": ".join(part for part in (failure.where, failure.at, failure.message) if part)
    return [
        "",
        *_quoted(headline, first_prefix="", prefix=QUOTE),
        *_field("expected", failure.expected),
        *_field("observed", failure.observed),
    ]


def _last_command(result: Result) -> Output | None:
    commands = [command for phase in result.phases for item in phase.items for command in item.commands]
    return commands[-1] if commands else None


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
    lines = text.rstrip().split("\n")
    if len(lines) > MOST_QUOTED_LINES:
        half = MOST_QUOTED_LINES // 2
        lines = [*lines[:half], "[...]", *lines[-half:]]
    return [first_prefix + lines[0], *(prefix + line for line in lines[1:])]
