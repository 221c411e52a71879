"""A sweep's report, which is written as sweep.json and sweep.html."""

from __future__ import annotations

import dataclasses
import fnmatch
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outlast import faults
from outlast.context import noise
from outlast.files import reader
from outlast.model.facts import NAME
from outlast.model.results import Result, Results
from outlast.model.verdicts import RunVerdict
from outlast.player.stage import ANY_NAME
from outlast.reports import atomic, html
from outlast.sweep import findings
from outlast.sweep.exploration import Exploration
from outlast.sweep.findings import Cause
from outlast.sweep.planned import GREEN, PlannedStory, StoryStatus
from outlast.sweep.points import MOST_POINTS
from outlast.sweep.target import Target

VERSION = 1
JSON_FILE = "sweep.json"
HTML_FILE = "sweep.html"
WORST_FIRST: tuple[StoryStatus, ...] = ("failed", "inconclusive", "cancelled", "skipped", "untried", "alike", *GREEN)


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
    """The stories of one verb and one fault. It is "passed" only if every one of them was judged."""

    status: StoryStatus | Literal["partial"]  # In a partial one, nothing is wrong with the stories that were judged.
    tried: int
    shared: int  # This many of those that were tried left a state that another had judged.
    total: int
    link: str | None  # This leads to the worst story.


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
    audits: int  # This many stories had shared a pass, and were then played in full.
    why_not_shared: str | None  # Sharing was switched off for this reason, and no shared pass was counted.
    causes: list[ReportedCause]
    verbs: dict[str, dict[str, Summary]]  # The keys are a verb and a fault.
    stories: dict[str, dict[str, Summary]]  # These are the faults between verbs, and the contracts.
    grid: list[GridRow]

    @classmethod
    def of(cls, target: Target, exploration: Exploration, results: Results) -> SweepReport:
        references, search, stories = exploration.references, exploration.search, exploration.stories
        causes = search.worst_causes_first
        unplanned = {each.target.name: each.unplanned for each in exploration.swept if each.unplanned}
        mappings = _questions_about_mappings(exploration)
        links = {result.folder: f"report.html#s{index}" for index, result in enumerate(results.worst_first())}
        in_verbs = [story for story in stories if story.point]
        grid = _grid(in_verbs, links)
        counts = Counter(story.status for story in stories)
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        # That a second instance cannot be made may be a bug, so only a waiver lets such a tool pass.
        why_alone = None if "neighbour" in target.waived else references.why_alone
        is_complete = not any((exploration.unrecorded, references.unjudged, unplanned, mappings, causes, why_alone))
        is_complete &= references.has_every_occasion
        return cls(
            verdict=findings.verdict(stories, causes, is_complete),
            why_alone=why_alone,
            tool=target.profile.name,
            verb=exploration.verb,
            tally=f"{len(grid)} points, {len(stories)} faults: {statuses or 'none was tried'}",
            waived=target.waived,
            left_out=references.left_out,
            unjudged=references.unjudged,
            dropped=[f"`{each.waiver}` in {each.row or 'every story'}: {each.reason}" for each in search.dropped],
            questions=[*mappings, *dict.fromkeys(_question(story) for story in stories if story.has_a_question)],
            only_faults=exploration.only_faults,
            unrecorded=list(exploration.unrecorded),
            untried=dict(
                Counter(story.name if story.point else story.row for story in stories if story.status == "untried")
            ),
            unplanned=unplanned,
            audits=search.sharing.audits,
            why_not_shared=search.sharing.why_off,
            causes=[_reported(cause, links, with_rows=exploration.verb is None) for cause in causes],
            verbs=_summaries(in_verbs, links),
            stories=_summaries([story for story in stories if not story.point], links),
            grid=grid,
        )

    @property
    def faults(self) -> list[str]:
        """The faults that fit some verb."""
        names = dict.fromkeys(name for row in self.verbs.values() for name in row)
        return [name for fault in faults.ALL for name in names if name.partition(" ")[0] == fault.name]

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


def _questions_about_mappings(exploration: Exploration) -> list[str]:
    questions = []
    for reference in exploration.swept:
        for path in reference.mapped:
            waiver = f"data/the mapping of {path}".replace(noise.NAME, NAME)
            if not any(fnmatch.fnmatchcase(waiver, each) or each == "data" for each in reference.target.waived):
                questions.append(
                    f"`{reference.target.verb}` changes {path.replace(noise.NAME, NAME)} through a memory mapping, "
                    "and no fault can strike between two stores. "
                    f"If its format is made to survive that, waive `{waiver}` under `sweep`"
                )
    return list(dict.fromkeys(questions))


def _question(story: PlannedStory) -> str:
    return ANY_NAME.sub(NAME, story.failure.message)


def _link(story: PlannedStory, links: dict[str, str]) -> str | None:
    return links.get(story.result.folder) if story.result else None


def _why(result: Result | None) -> str:
    if result and result.judged_in:
        return f"it left the state that was judged in {result.judged_in}"
    return result.summary if result else ""


def _grid(stories: list[PlannedStory], links: dict[str, str]) -> list[GridRow]:
    verbs = list(dict.fromkeys(story.row for story in stories))
    rows: dict[tuple[str, int], GridRow] = {}
    for story in sorted(stories, key=lambda story: (verbs.index(story.row), story.number)):
        row = rows.setdefault((story.row, story.number), GridRow(str(story.point), {}, story.row, {}))
        row.faults[story.name] = ReportedStory(story.status, _why(story.result))
        if link := _link(story, links):
            row.links[story.name] = link
    return list(rows.values())


def _summaries(stories: list[PlannedStory], links: dict[str, str]) -> dict[str, dict[str, Summary]]:
    groups: dict[tuple[str, str], list[PlannedStory]] = {}
    for story in stories:
        groups.setdefault((story.row, story.name), []).append(story)
    summaries: dict[str, dict[str, Summary]] = {}
    for (row, fault), group in groups.items():
        summaries.setdefault(row, {})[fault] = _summary(group, links)
    return summaries


def _summary(group: list[PlannedStory], links: dict[str, str]) -> Summary:
    tried = [story for story in group if story.status not in ("untried", "alike")]
    worst = min(tried or group, key=lambda story: WORST_FIRST.index(story.status))
    shared = sum(story.status == "shared" for story in tried)
    summary = Summary(worst.status, len(tried), shared, len(group), _link(worst, links))
    if worst.status not in GREEN:
        return summary
    return dataclasses.replace(summary, status="passed" if len(tried) == len(group) else "partial")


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
