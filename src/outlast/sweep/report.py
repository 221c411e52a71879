"""A sweep's report, which is written as sweep.json and sweep.html."""

from __future__ import annotations

import dataclasses
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from outlast import faults
from outlast.files import reader
from outlast.model.facts import NAME
from outlast.model.results import Results
from outlast.model.verdicts import RunVerdict
from outlast.player.stage import ANY_NAME
from outlast.reports import atomic, html
from outlast.sweep import findings
from outlast.sweep.findings import Cause
from outlast.sweep.planned import PlannedStory, StoryStatus
from outlast.sweep.points import MOST_POINTS
from outlast.sweep.references import ReferenceRuns
from outlast.sweep.search import Search
from outlast.sweep.target import Target

VERSION = 1
JSON_FILE = "sweep.json"
HTML_FILE = "sweep.html"
WORST_FIRST: tuple[StoryStatus, ...] = ("failed", "inconclusive", "cancelled", "skipped", "passed", "alike", "untried")


@dataclass(frozen=True)
class ReportedCause:
    at: str
    words: str
    cells: list[str]  # These are the stories that showed it.
    manifest: str | None
    harm: str
    sentence: str
    expected: str | None
    observed: str | None
    link: str | None
    promise: str | None
    subject: str | None


@dataclass(frozen=True)
class ReportedStory:
    status: StoryStatus
    why: str


@dataclass(frozen=True)
class GridRow:
    point: str
    faults: dict[str, ReportedStory]  # A fault that does not fit the point is left out.
    verb: str
    links: dict[str, str]  # This has the place in report.html of each fault's scenario.


@dataclass(frozen=True)
class Summary:
    """The stories of one verb and one fault. The status and the link are those of the worst."""

    status: StoryStatus
    tried: int
    total: int
    link: str | None


@dataclass(frozen=True, kw_only=True)
class SweepReport:
    version: int = VERSION
    verdict: RunVerdict
    tool: str
    verb: str | None
    tally: str
    waived: dict[str, str]
    left_out: dict[str, str]  # This has the reason, by the verb.
    unjudged: list[str]  # These verbs were left out because they never worked, so the sweep cannot pass.
    dropped: list[str]  # These checks were left out of some stories, each for the reason that it gives.
    questions: list[str]  # Only the tool's author can settle these.
    only_faults: list[str]  # If there are any, no other fault was planned.
    why_alone: str | None  # A second instance could not be made, for this reason, so no story had a neighbour.
    unrecorded: list[str]  # The sweep ended before these verbs were recorded.
    untried: dict[str, int]  # This says how many stories of each fault were left.
    unplanned: dict[str, int]  # These verbs had this many points more than a sweep takes.
    causes: list[ReportedCause]
    verbs: dict[str, dict[str, Summary]]  # The keys are a verb and a fault.
    stories: dict[str, dict[str, Summary]]  # These are the faults between verbs, and the contracts.
    grid: list[GridRow]

    @classmethod
    def of(
        cls,
        target: Target,
        verb: str | None,
        references: ReferenceRuns,
        stories: list[PlannedStory],
        search: Search,
        results: Results,
        unplanned: dict[str, int],
        only_faults: list[str],
    ) -> SweepReport:
        causes = search.worst_causes_first
        links = {result.folder: f"report.html#s{index}" for index, result in enumerate(results.worst_first())}
        in_verbs = [story for story in stories if story.point]
        grid = _grid(in_verbs, links)
        counts = Counter(story.status for story in stories)
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        # That a second instance cannot be made may be a bug, so only a waiver lets such a tool pass.
        why_alone = None if "neighbour" in target.waived else references.why_alone
        is_complete = not (references.unrecorded or references.unjudged or unplanned or causes or why_alone)
        return cls(
            verdict=findings.verdict(stories, causes, is_complete),
            why_alone=why_alone,
            tool=target.profile.name,
            verb=verb,
            tally=f"{len(grid)} points, {len(stories)} faults: {statuses or 'none was tried'}",
            waived=target.waived,
            left_out=references.left_out,
            unjudged=references.unjudged,
            dropped=[f"`{each.waiver}` in {each.row or 'every story'}: {each.reason}" for each in search.dropped],
            questions=list(dict.fromkeys(_question(story) for story in stories if story.has_a_question)),
            only_faults=only_faults,
            unrecorded=references.unrecorded,
            untried=dict(
                Counter(story.name if story.point else story.row for story in stories if story.status == "untried")
            ),
            unplanned=unplanned,
            causes=[_reported(cause, links, with_rows=verb is None) for cause in causes],
            verbs=_summaries(in_verbs, links),
            stories=_summaries([story for story in stories if not story.point], links),
            grid=grid,
        )

    @property
    def faults(self) -> list[str]:
        """The faults that fit some verb."""
        return [fault.name for fault in faults.IN_VERBS if any(fault.name in row for row in self.verbs.values())]

    @property
    def alone_words(self) -> str:
        advice = "If the tool has only one instance at a time, waive `neighbour`; otherwise this is a bug"
        return f"No story had a neighbour, because a second instance could not be made: {self.why_alone}. {advice}."

    @property
    def unjudged_words(self) -> list[str]:
        return [
            f"`{verb}` was not judged; if it is not meant to work like this, add `sweep: {{skip: {{{verb}: REASON}}}}`"
            for verb in self.unjudged
        ]

    @property
    def unplanned_words(self) -> list[str]:
        advice = "put what does not matter, such as a cache, under `ignore`"
        return [
            f"`{verb}` has {count} points beyond the {MOST_POINTS} that a sweep takes, so they are untried; {advice}"
            for verb, count in self.unplanned.items()
        ]

    def write(self, folder: Path) -> None:
        page = html.template(HTML_FILE).render(sweep=self)
        atomic.write({folder / HTML_FILE: page, folder / JSON_FILE: json.dumps(dataclasses.asdict(self), indent=1)})


def _question(story: PlannedStory) -> str:
    return ANY_NAME.sub(NAME, story.failure.message)


def _link(story: PlannedStory, links: dict[str, str]) -> str | None:
    return links.get(story.result.folder) if story.result else None


def _grid(stories: list[PlannedStory], links: dict[str, str]) -> list[GridRow]:
    verbs = list(dict.fromkeys(story.row for story in stories))
    rows: dict[tuple[str, int], GridRow] = {}
    for story in sorted(stories, key=lambda story: (verbs.index(story.row), story.number)):
        row = rows.setdefault((story.row, story.number), GridRow(str(story.point), {}, story.row, {}))
        row.faults[story.name] = ReportedStory(story.status, story.result.summary if story.result else "")
        if link := _link(story, links):
            row.links[story.name] = link
    return list(rows.values())


def _summaries(stories: list[PlannedStory], links: dict[str, str]) -> dict[str, dict[str, Summary]]:
    groups: dict[tuple[str, str], list[PlannedStory]] = {}
    for story in stories:
        groups.setdefault((story.row, story.name), []).append(story)
    summaries: dict[str, dict[str, Summary]] = {}
    for (row, fault), group in groups.items():
        worst = min(group, key=lambda story: WORST_FIRST.index(story.status))
        tried = sum(story.status not in ("untried", "alike") for story in group)
        summaries.setdefault(row, {})[fault] = Summary(worst.status, tried, len(group), _link(worst, links))
    return summaries


def _reported(cause: Cause, links: dict[str, str], with_rows: bool) -> ReportedCause:
    stories = [cause.story, *(story for story in cause.stories if story is not cause.story)]
    breach = cause.failure.breach
    return ReportedCause(
        at=cause.failure.at,
        words=cause.words,
        cells=[f"{story.row}: {story}" if with_rows or " " in story.row else str(story) for story in stories],
        manifest=reader.shown(cause.manifest) if cause.manifest else None,
        harm=cause.harm,
        sentence=cause.sentence,
        expected=cause.failure.expected,
        observed=cause.failure.observed,
        link=_link(cause.story, links),
        promise=breach.promise if breach else None,
        subject=breach.subject if breach else None,
    )
