"""A result that is not a pass, in words. The terminal, pytest, JUnit and Allure all show this text."""

from __future__ import annotations

from outlast.model.results import Item, Phase, Result
from outlast.redact import inert, plain

MARKS = {"passed": "ok", "failed": "FAIL", "inconclusive": "????", "not-applicable": "n/a", "not-run": "-"}
MOST_LINES = 30


def safe(line: str) -> str:
    return inert(plain(line))


def explain(result: Result) -> str:
    """The phases that passed are folded to a line each."""
    lines = [result.title] if result.title else []
    for phase in result.phases:
        lines += _phase(phase, result.failure.message if result.failure else "")
    if failure := result.failure:
        lines += ["", *_quoted(": ".join(filter(None, (failure.where, failure.at, failure.message))), "", "  | ")]
        lines += _field("expected", failure.expected) + _field("observed", failure.observed)
    lines += _field("reason", result.reason)
    lines += _block("diagnosis", "\n".join(result.diagnosis))
    lines += _block("state diff", result.diff if not failure or result.diff != failure.observed else "")
    commands = [command for phase in result.phases for item in phase.items for command in item.commands]
    if commands:
        lines += _block(f"last command ({commands[-1].ending})", f"$ {commands[-1].line}\n{commands[-1].tail}")
    lines += _block("notes", "\n".join(result.notes))
    return safe("\n".join([*lines, "", f"rerun: {result.rerun}"]).strip("\n"))


def _phase(phase: Phase, headline: str) -> list[str]:
    head = f"{MARKS.get(phase.status, '....'):<4} phase {phase.name} ({phase.duration_s:.1f}s)"
    return [head] if phase.status == "passed" else [head, *(_item(item, headline) for item in phase.items)]


def _item(item: Item, headline: str) -> str:
    said = item.message.partition("\n")[0][:160] if item.status != "passed" and item.message != headline else ""
    return f"     {MARKS.get(item.status, '....'):<4} {item.section} {item.text}" + (f"  [{said}]" if said else "")


def _quoted(text: str, first: str, rest: str) -> list[str]:
    """Every line of the tool's text starts with a mark of ours, so none can pose as a line of the report."""
    lines = text.rstrip().split("\n")
    if len(lines) > MOST_LINES:
        lines = [*lines[: MOST_LINES // 2], "[...]", *lines[-MOST_LINES // 2 :]]
    return [first + lines[0], *(rest + line for line in lines[1:])]


def _field(name: str, value: str | None) -> list[str]:
    return _quoted(value, f"  {name}: ", f"  {' ' * len(name)}| ") if value else []


def _block(title: str, text: str) -> list[str]:
    return ["", f"{title}:", *_quoted(text, "  | ", "  | ")] if text.strip() else []
