"""What is new in the latest sweeps, beside the earlier ones."""

from __future__ import annotations

import itertools
from typing import Literal, get_args

from outlast.model.coverage import Coverage, by_build
from outlast.model.sweeps import ReportedFinding, SweepReport

Kind = Literal["new finding", "not confirmed", "old finding", "known finding", "fixed finding"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def findings(latest: list[SweepReport], earlier: list[SweepReport]) -> dict[Kind, dict[str, str]]:
    """Each finding is named `tool/id`, and is listed once however many shards and replays have shown it."""
    began = min((report.start for report in latest), default=0)
    old = {_name(report, each) for report in earlier for each in report.causes if each.status != "unconfirmed"}
    news: dict[Kind, dict[str, str]] = {kind: {} for kind in KINDS}
    order = ("known", "new", "unconfirmed", "fixed")  # If shards differ, what comes first here holds.
    found = [(report, each) for report in latest for each in (*report.causes, *report.fixed)]
    for report, finding in sorted(found, key=lambda pair: order.index(pair[1].status)):
        name = _name(report, finding)
        if not any(name in listed for listed in news.values()):
            is_old = name in old or 0 < finding.first_seen < began
            news[_kind(finding, is_old)][name] = finding.cause.sentence if finding.cause else finding.sentence
    return news


def coverage(latest: list[SweepReport]) -> list[str]:
    """A line for each tool, or for each of its builds. The results of different builds are never added up."""
    with_ledgers = sorted((report for report in latest if report.ledger), key=lambda report: report.tool)
    lines = []
    for tool, reports in itertools.groupby(with_ledgers, key=lambda report: report.tool):
        builds = by_build(reports)
        if len(builds) == 1:
            lines.append(f"{tool}: {Coverage.of(builds[0])}")
            continue
        lines.append(f"{tool}: its sweeps are not known to be of one build, so their results are not added up")
        lines += [f"{tool}, in {', '.join(each.run for each in group)}: {Coverage.of(group)}" for group in builds]
    return lines


def _name(report: SweepReport, finding: ReportedFinding) -> str:
    """A report from before findings had ids has only their words."""
    return f"{report.tool}/{finding.id or finding.words}"


def _kind(finding: ReportedFinding, is_old: bool) -> Kind:
    if finding.status == "new" and finding.manifest:
        return "old finding" if is_old else "new finding"
    if finding.status == "known":
        return "known finding"
    return "fixed finding" if finding.status == "fixed" else "not confirmed"
