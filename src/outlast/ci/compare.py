"""Comparing the latest results with earlier ones. This only reports; the gate decides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast.ci import gathering
from outlast.errors import Invalid
from outlast.reports import markdown
from outlast.run import trend
from outlast.run.listener import Listener

LONGEST_DETAIL = 200


@dataclass(frozen=True, kw_only=True)
class CompareSettings:
    results: Sequence[Path]
    previous: Sequence[Path] = ()
    summary: Path | None = None  # Markdown for a job summary is appended to this file.


@dataclass(frozen=True)
class Comparison:
    news: trend.News
    has_earlier_results: bool

    @property
    def rows(self) -> list[tuple[str, str, str]]:
        """Each piece of news as its kind, its scenario and one line of detail."""
        return [
            (kind, scenario, detail.partition("\n")[0][:LONGEST_DETAIL])
            for kind, details in self.news.items()
            for scenario, detail in details.items()
        ]

    @property
    def tally(self) -> str:
        tally = ", ".join(f"{len(details)} {kind}" for kind, details in self.news.items() if details) or "no change"
        return tally if self.has_earlier_results else f"{tally} (there are no earlier results)"


def compare(settings: CompareSettings, listener: Listener | None = None) -> Comparison:
    """Say what is newly failing, fixed, still failing, flaky and slower."""
    listener = listener or Listener()
    latest = gathering.gather(settings.results)
    if latest.unreadable:
        raise Invalid("\n".join(latest.unreadable))
    if not latest.runs:
        raise Invalid(f"there are no results at {', '.join(latest.absent)}")
    previous = gathering.gather(settings.previous)
    for problem in previous.unreadable:
        listener.warning(f"left out: {problem}")

    latest_runs = list(latest.runs.values())
    earlier_runs = [run for run in previous.runs.values() if run not in latest_runs]
    comparison = Comparison(trend.compare(latest_runs, earlier_runs), has_earlier_results=bool(earlier_runs))
    if settings.summary:
        markdown.append(settings.summary, _to_markdown(comparison))
    return comparison


def _to_markdown(comparison: Comparison) -> str:
    rows = [(kind, markdown.code(scenario), markdown.code(detail)) for kind, scenario, detail in comparison.rows]
    blocks = [f"## Outlast: since the last run\n\n{comparison.tally.capitalize()}."]
    blocks += markdown.table(("News", "Scenario", ""), rows)
    return markdown.fit(blocks, markdown.SUMMARY_LIMIT)
