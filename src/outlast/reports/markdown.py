"""Markdown for a job summary or a comment.

A page is a list of blocks, the most important first, which `fit` joins within a size limit. Whatever came from the
tool goes through `code` or `fenced`, so that it is shown as text.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from outlast.model.results import Result, Results, Tested
from outlast.model.verdicts import GREEN
from outlast.reports import text

# These sizes are in bytes. GitHub drops a step summary over 1 MiB, and a step may write two.
SUMMARY_LIMIT = 500_000
# GitHub refuses a comment over 65,536 characters.
COMMENT_LIMIT = 60_000
ROOM_FOR_THE_LAST_LINE = 200
LONGEST_CODE = 300

MARKS = {"passed": "✅", "known-failure": "☑️", "failed": "❌", "skipped": "⏭️"}
WARNING = "⚠️"


def summary(results: Results) -> str:
    """The text of `summary.md`."""
    ordered = results.worst_first()
    red = [result for result in ordered if result.verdict not in GREEN]
    green = [result for result in ordered if result.verdict in GREEN]

    blocks = [f"## Outlast: {marked(results.verdict)}\n\n{results.tally}, in {results.duration_s:.1f}s."]
    blocks += [f"\n{WARNING} {code(problem)}" for problem in results.problems]
    blocks += _scenario_table(red)
    blocks += tested(results.tools)
    blocks += [f"\nKernel: {code(kernel)}" for kernel in sorted({each.kernel for each in ordered if each.kernel})]
    blocks += [details(result) for result in red if result.failure]
    blocks += _scenario_table(green)
    blocks += notes(green)
    return fit(blocks, SUMMARY_LIMIT)


def _scenario_table(results: list[Result]) -> list[str]:
    rows = []
    for result in results:
        verdict = marked(result.verdict)
        if result.retried:
            verdict += ", retried"
        rows.append((verdict, code(result.name), code(result.host), f"{result.duration_s:.1f}s", code(result.summary)))
    return table(("Verdict", "Scenario", "Host", "Time", "Why"), rows)


def tested(tools: Iterable[Tested]) -> list[str]:
    """A table of the executables under test, with each shown once."""
    rows = [(code(tool.name), code(tool.path), code(tool.version)) for tool in tools]
    return table(("Tool", "Executable", "Version"), dict.fromkeys(rows))


def notes(results: Iterable[Result]) -> list[str]:
    """A table of what these scenarios could not check."""
    rows = [(code(result.name), code(note)) for result in results for note in result.notes]
    return table(("Scenario", "Note"), rows)


def details(result: Result) -> str:
    """A section that explains one result."""
    heading = f"### {marked(result.verdict)}: {code(result.name)} on {code(result.host)}"
    return f"\n{heading}\n\n{fenced(text.explain(result))}"


def marked(verdict: str) -> str:
    return f"{MARKS.get(verdict, WARNING)} {verdict}"


def code(value: object) -> str:
    """Any text as a code span that is safe in a table. Nothing in a span becomes a link, a mention or HTML."""
    line = " ".join(text.safe(str(value)).split())
    if not line:
        return ""
    if len(line) > LONGEST_CODE:
        line = line[: LONGEST_CODE - 1] + "…"
    # A bar would end the table's cell, and a backtick would end the span.
    line = line.replace("|", "¦").replace("`", "'")
    return f"`{line}`"


def with_code(sentence: str) -> str:
    """A sentence of ours, which may quote the tool. What it has between backticks is code, and the rest is text."""
    parts = " ".join(text.safe(sentence).split()).split("`")
    return "".join(code(part) if place % 2 else _as_text(part) for place, part in enumerate(parts))


def _as_text(words: str) -> str:
    """A word with any sign that Markdown or GitHub reads is set as code."""

    def as_code(word: re.Match[str]) -> str:
        bare = word[0].rstrip(".,;:")
        return (
            word[0]
            if re.fullmatch(r"(?!www\.)[A-Za-z0-9(\"][A-Za-z0-9'\",.)-]*|", bare)
            else code(bare) + word[0][len(bare) :]
        )

    return re.sub(r"\S+", as_code, words)


def fenced(content: str) -> str:
    """Any text as a code block. The fence is longer than any row of backticks in the text, so none can close it."""
    longest = max((len(backticks) for backticks in re.findall("`+", content)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}text\n{text.safe(content)}\n{fence}"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A block for each row. The heading is in the first row's block, so that `fit` never leaves it alone."""
    blocks = [_table_row(row) for row in rows]
    if blocks:
        rule = _table_row(["---" for _ in heads])
        blocks[0] = f"\n{_table_row(heads)}\n{rule}\n{blocks[0]}"
    return blocks


def _table_row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def fit(blocks: list[str], limit: int) -> str:
    """Join as many whole blocks as fit in `limit` bytes, and say how many were left out."""
    kept: list[str] = []
    size = ROOM_FOR_THE_LAST_LINE
    for block in blocks:
        size += len(block.encode()) + len("\n")
        if size > limit:
            break
        kept.append(block)
    left_out = len(blocks) - len(kept)
    if left_out:
        kept.append(f"\n{left_out} more rows or sections were cut to fit. The run's reports have them all.")
    return "\n".join(kept)


def append(path: Path, content: str) -> None:
    """Add to a file that other steps of a CI job also write to."""
    with path.open("a", encoding="utf-8") as file:
        file.write(content + "\n\n")
