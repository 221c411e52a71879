"""Comparing the latest results with earlier ones. This only reports; the gate decides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast.ci import gathering, sweep_news
from outlast.errors import Invalid
from outlast.model import sweeps
from outlast.model.results import Results
from outlast.model.sweeps import SweepReport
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
    news: dict[str, dict[str, str]]  # For each kind of news, this has a few words on each scenario or finding.
    coverage: list[str]  # This says for each tool how much of it the sweeps have judged.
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
    """Say what is newly failing, fixed, still failing, flaky and slower, and which of the sweeps' findings are new."""
    listener = listener or Listener()
    latest = gathering.gather(settings.results)
    if latest.unreadable:
        raise Invalid("\n".join(latest.unreadable))
    if not latest.runs:
        raise Invalid(f"there are no results at {', '.join(latest.absent)}")
    previous = gathering.gather(settings.previous)
    for problem in previous.unreadable:
        listener.warning(f"left out: {problem}")

    latest_runs, latest_sweeps = _apart(latest.runs)
    earlier_runs, earlier_sweeps = _apart(
        {path: run for path, run in previous.runs.items() if run not in latest.runs.values()}
    )
    news: dict[str, dict[str, str]] = {}
    news.update(trend.compare(latest_runs, earlier_runs if latest_runs else []).items())
    if latest_sweeps:
        news.update(sweep_news.findings(latest_sweeps, earlier_sweeps).items())
    comparison = Comparison(
        news=news,
        coverage=sweep_news.coverage(latest_sweeps),
        has_earlier_results=bool(earlier_runs or earlier_sweeps or any(each.resumed for each in latest_sweeps)),
    )
    if settings.summary:
        markdown.append(settings.summary, _to_markdown(comparison))
    return comparison


def _apart(runs: dict[Path, Results]) -> tuple[list[Results], list[SweepReport]]:
    """A sweep is compared by its findings. Its scenarios are other ones every night."""
    reports = {path: path.with_name(sweeps.FILE) for path in runs if path.with_name(sweeps.FILE).is_file()}
    return [run for path, run in runs.items() if path not in reports], [sweeps.load(path) for path in reports.values()]


def _to_markdown(comparison: Comparison) -> str:
    rows = [(kind, markdown.code(scenario), markdown.code(detail)) for kind, scenario, detail in comparison.rows]
    blocks = [f"## Outlast: since the last run\n\n{comparison.tally.capitalize()}."]
    blocks += [f"\n{markdown.code(line)}" for line in comparison.coverage]
    blocks += markdown.table(("News", "Scenario or finding", ""), rows)
    return markdown.fit(blocks, markdown.SUMMARY_LIMIT)
