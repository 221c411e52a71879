"""Markdown for a job summary or a comment: the verdict first, within a size limit, with the tool's text as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from outlast.model.results import Result, Results, Tested
from outlast.model.verdicts import GREEN
from outlast.reports import text

SUMMARY_LIMIT = 500_000  # bytes; GitHub drops a step summary over 1 MiB, and a step may write two
COMMENT_LIMIT = 60_000  # and refuses a comment over 65,536 characters
MARKS = {"passed": "✅", "known-failure": "☑️", "failed": "❌", "skipped": "⏭️"}


def code(value: object, most: int = 300) -> str:
    """Any text as a code span that is safe in a table. Nothing in a span is a link, a mention or HTML."""
    line = " ".join(text.safe(str(value)).split())
    line = (line if len(line) <= most else line[: most - 1] + "…").replace("|", "¦").replace("`", "'")
    return f"`{line}`" if line else ""


def fenced(content: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", content)), default=0))
    return f"{fence}text\n{text.safe(content)}\n{fence}"


def marked(verdict: str) -> str:
    return f"{MARKS.get(verdict, '⚠️')} {verdict}"


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """As blocks for `fit`: the head goes with the first row."""
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return ["\n| " + " | ".join(heads) + " |\n|" + " --- |" * len(heads) + "\n" + lines[0], *lines[1:]] if lines else []


def fit(blocks: list[str], limit: int) -> str:
    """As many whole blocks as fit, and a line that says what was left out."""
    kept: list[str] = []
    size = 200
    for block in blocks:
        size += len(block.encode()) + 1
        if size > limit:
            left_out = len(blocks) - len(kept)
            return "\n".join(
                [*kept, f"\n{left_out} more rows or sections were cut to fit. The run's reports have them all."]
            )
        kept.append(block)
    return "\n".join(kept)


def append(path: Path, content: str) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.write(content + "\n\n")


def tested(tools: Iterable[Tested]) -> list[str]:
    rows = dict.fromkeys((code(tool.name), code(tool.path), code(tool.version)) for tool in tools)
    return table(("Tool", "Executable", "Version"), rows)


def details(result: Result) -> str:
    return (
        f"\n### {marked(result.verdict)}: {code(result.name)} on {code(result.host)}\n\n{fenced(text.explain(result))}"
    )


def summary(results: Results) -> str:
    ordered = results.worst_first()
    red = [result for result in ordered if result.verdict not in GREEN]
    heads = ("Verdict", "Scenario", "Host", "Time", "Why")

    def rows(chosen: list[Result]) -> list[Sequence[str]]:
        return [
            (
                marked(one.verdict) + ", retried" * one.retried,
                code(one.name),
                code(one.host),
                f"{one.duration_s:.1f}s",
                code(one.summary),
            )
            for one in chosen
        ]

    blocks = [f"## Outlast: {marked(results.verdict)}\n\n{results.tally}, in {results.duration_s:.1f}s."]
    blocks += [f"\n⚠️ {code(problem)}" for problem in results.problems]
    blocks += table(heads, rows(red)) + tested(results.tools)
    blocks += [details(result) for result in red if result.failure]
    blocks += table(heads, rows([result for result in ordered if result.verdict in GREEN]))
    return fit(blocks, SUMMARY_LIMIT)
