"""A sweep's stories as tables: by verb and fault, and by point."""

from __future__ import annotations

from outlast.model.sweeps import GridRow, ReportedStory, StoryStatus, Summary
from outlast.sweep.planned import GREEN, PlannedStory
from outlast.wording import counted

WORST_FIRST: tuple[StoryStatus, ...] = ("failed", "inconclusive", "cancelled", "skipped", "untried", "alike", *GREEN)


def grid(stories: list[PlannedStory], links: dict[str, str]) -> list[GridRow]:
    """`links` has the place in report.html of each scenario, by its folder."""
    verbs = list(dict.fromkeys(story.row for story in stories))
    rows: dict[tuple[str, float], GridRow] = {}
    for story in sorted(stories, key=lambda story: (verbs.index(story.row), story.number)):
        row = rows.setdefault((story.row, story.number), GridRow(point=str(story.point), faults={}, verb=story.row))
        row.faults[story.name] = ReportedStory(status=story.status, why=_why(story))
        if link := _link(story, links):
            row.links[story.name] = link
        if story.unplayed_after:
            between = GridRow(point=f"the points after {story.point}", faults={}, verb=story.row)
            rows.setdefault((story.row, story.number + 0.5), between).faults[story.name] = _those_after(story)
    return [rows[key] for key in sorted(rows, key=lambda key: (verbs.index(key[0]), key[1]))]


def _those_after(story: PlannedStory) -> ReportedStory:
    count = counted(story.unplayed_after, "point")
    if story.stands_for_those:
        return ReportedStory(status="sampled", why=f"{count} of one class, between two that have ended alike")
    return ReportedStory(status="untried", why=count)


def summaries(stories: list[PlannedStory], links: dict[str, str]) -> dict[str, dict[str, Summary]]:
    groups: dict[tuple[str, str], list[PlannedStory]] = {}
    for story in stories:
        groups.setdefault((story.row, story.name), []).append(story)
    by_row: dict[str, dict[str, Summary]] = {}
    for (row, fault), group in groups.items():
        by_row.setdefault(row, {})[fault] = _summary(group, links)
    return by_row


def _summary(group: list[PlannedStory], links: dict[str, str]) -> Summary:
    tried = [story for story in group if story.status not in ("untried", "alike")]
    worst = min(tried or group, key=lambda story: WORST_FIRST.index(story.status))
    sampled = sum(story.unplayed_after for story in group if story.stands_for_those)
    total = len(group) + sum(story.unplayed_after for story in group)
    summary = Summary(status=worst.status, tried=len(tried), sampled=sampled, total=total, link=_link(worst, links))
    if worst.status == "passed" and len(tried) < total:
        summary.status = "sampled" if len(tried) + sampled == total else "partial"
    return summary


def _link(story: PlannedStory, links: dict[str, str]) -> str | None:
    return links.get(story.result.folder) if story.result else None


def _why(story: PlannedStory) -> str:
    if story.earlier:
        return "an earlier sweep judged it on this build"
    return story.result.summary if story.result else ""
