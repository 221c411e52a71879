"""A sweep's scenarios as tables: by verb and fault, and by point."""

from __future__ import annotations

from outlast.model.sweeps import GridRow, ReportedScenario, ScenarioStatus, Summary
from outlast.sweep.planned import GREEN, PlannedScenario
from outlast.wording import counted

WORST_FIRST: tuple[ScenarioStatus, ...] = ("failed", "inconclusive", "cancelled", "skipped", "untried", "alike", *GREEN)


def grid(scenarios: list[PlannedScenario], links: dict[str, str]) -> list[GridRow]:
    """`links` has the place in report.html of each scenario, by its folder."""
    verbs = list(dict.fromkeys(scenario.row for scenario in scenarios))
    rows: dict[tuple[str, float], GridRow] = {}
    for scenario in sorted(scenarios, key=lambda scenario: (verbs.index(scenario.row), scenario.number)):
        row = rows.setdefault(
            (scenario.row, scenario.number), GridRow(point=str(scenario.point), faults={}, verb=scenario.row)
        )
        row.faults[scenario.name] = ReportedScenario(status=scenario.status, why=_why(scenario))
        if link := _link(scenario, links):
            row.links[scenario.name] = link
        if scenario.unplayed_after:
            between = GridRow(point=f"the points after {scenario.point}", faults={}, verb=scenario.row)
            rows.setdefault((scenario.row, scenario.number + 0.5), between).faults[scenario.name] = _those_after(
                scenario
            )
    return [rows[key] for key in sorted(rows, key=lambda key: (verbs.index(key[0]), key[1]))]


def _those_after(scenario: PlannedScenario) -> ReportedScenario:
    count = counted(scenario.unplayed_after, "point")
    if scenario.is_representative:
        return ReportedScenario(status="sampled", why=f"{count} of one class, between two that had the same outcome")
    return ReportedScenario(status="untried", why=count)


def summaries(scenarios: list[PlannedScenario], links: dict[str, str]) -> dict[str, dict[str, Summary]]:
    groups: dict[tuple[str, str], list[PlannedScenario]] = {}
    for scenario in scenarios:
        groups.setdefault((scenario.row, scenario.name), []).append(scenario)
    by_row: dict[str, dict[str, Summary]] = {}
    for (row, fault), group in groups.items():
        by_row.setdefault(row, {})[fault] = _summary(group, links)
    return by_row


def _summary(group: list[PlannedScenario], links: dict[str, str]) -> Summary:
    tried = [scenario for scenario in group if scenario.status not in ("untried", "alike")]
    worst = min(tried or group, key=lambda scenario: WORST_FIRST.index(scenario.status))
    sampled = sum(scenario.unplayed_after for scenario in group if scenario.is_representative)
    total = len(group) + sum(scenario.unplayed_after for scenario in group)
    summary = Summary(status=worst.status, tried=len(tried), sampled=sampled, total=total, link=_link(worst, links))
    if worst.status == "passed" and len(tried) < total:
        summary.status = "sampled" if len(tried) + sampled == total else "partial"
    return summary


def _link(scenario: PlannedScenario, links: dict[str, str]) -> str | None:
    return links.get(scenario.result.folder) if scenario.result else None


def _why(scenario: PlannedScenario) -> str:
    if scenario.earlier:
        return "an earlier sweep judged it on this build"
    return scenario.result.summary if scenario.result else ""
