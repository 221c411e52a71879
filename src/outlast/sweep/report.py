"""Making a sweep's report, and writing it as sweep.json and sweep.html."""

from __future__ import annotations

import fnmatch
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from outlast import faults
from outlast.files import reader
from outlast.judge import noise
from outlast.model import sweeps
from outlast.model.coverage import Coverage
from outlast.model.facts import NAME
from outlast.model.results import Results
from outlast.model.sweeps import FindingStatus, LedgerEntry, ReportedFinding, SweepReport
from outlast.player.stage import ANY_NAME
from outlast.reports import atomic, html
from outlast.reports.findings import rank
from outlast.sweep import findings, grids
from outlast.sweep.exploration import Exploration
from outlast.sweep.known import Known
from outlast.sweep.planned import HISTORIES, PlannedScenario
from outlast.sweep.target import Target
from outlast.wording import counted

HTML_FILE = "sweep.html"
NEW_FIRST: tuple[FindingStatus, ...] = ("new", "unconfirmed", "known")


def of(head: SweepReport, target: Target, exploration: Exploration, known: Known, results: Results) -> SweepReport:
    """`head` has what was known before the sweep began."""
    agenda, tour = exploration.agenda, exploration.tour
    search = agenda.search
    scenarios = [scenario for scenario in agenda.scenarios if scenario.row != HISTORIES or scenario.status != "untried"]
    for scenario in scenarios:
        scenario.is_known = scenario.finding in known.reasons
    links = {result.folder: f"report.html#s{index}" for index, result in enumerate(results.worst_first())}
    found = _findings(exploration, known, links)
    mappings = _questions_about_mappings(exploration)
    in_verbs = [scenario for scenario in scenarios if scenario.point]
    grid = grids.grid(in_verbs, links)
    counts = Counter(scenario.status for scenario in scenarios)
    statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    points = len({(scenario.row, scenario.number) for scenario in in_verbs})
    size = f"{counted(points, 'point')}, {counted(len(scenarios), 'fault')}"
    count = sum(scenario.unplayed_after for scenario in scenarios if scenario.is_representative)
    sampled = f"; {count} more are sampled" if count else ""
    # That a second instance cannot be made may be a bug, so only the profile lets such a tool pass.
    why_alone = None if "neighbour" in target.waived else tour.why_alone
    is_complete = not any((agenda.unrecorded, tour.unjudged, mappings, why_alone, known.doubts))
    is_complete &= tour.has_every_precondition and bool(scenarios or agenda.elsewhere)
    dropped = [f"`{each.waiver}` in {each.row or 'every scenario'}: {each.reason}" for each in search.dropped]
    untried = [
        scenario.name if scenario.point else scenario.row for scenario in scenarios if scenario.status == "untried"
    ]
    fields = {
        "verdict": findings.verdict(scenarios, found, is_complete),
        "why_alone": why_alone,
        "tally": f"{size}: {statuses or 'none was tried'}{sampled}",
        "histories": len(exploration.histories.works_after),
        "waived": target.waived,
        "left_out": tour.left_out,
        "unjudged": tour.unjudged,
        "dropped": list(dict.fromkeys([*agenda.memory.dropped, *dropped, *search.asked_verbs.dropped()])),
        "questions": [*mappings, *_questions(scenarios)],
        "doubts": [*known.doubts.values(), *known.remarks],
        "unrecorded": list(agenda.unrecorded),
        "untried": dict(Counter(untried)),
        "seconds_needed": round(len(untried) * tour.runs.seconds_for_a_scenario),
        "causes": found,
        "fixed": [_linked(each, links) for each in known.fixed if all(each.id != other.id for other in found)],
        "verbs": grids.summaries(in_verbs, links),
        "stories": grids.summaries([scenario for scenario in scenarios if not scenario.point], links),
        "grid": grid,
        "ledger": list(_ledger(head, exploration, scenarios)),
    }
    return head.model_copy(update=fields)


def write(report: SweepReport, folder: Path) -> None:
    atomic.write({folder / HTML_FILE: page(report), folder / sweeps.FILE: report.model_dump_json(indent=1)})


def page(report: SweepReport) -> str:
    return html.template(HTML_FILE).render(
        sweep=report,
        faults=faults_in(report),
        remarks=[line for line in remarks(report) if not line.startswith("question: ")],
        questions=[_in_parts(question) for question in report.questions],
    )


def _in_parts(question: str) -> tuple[str, str]:
    """What it asks, and the command that settles it, if one does."""
    command = re.search(r"`(outlast accept question-[^`]*)`", question)
    return question.partition(", and Outlast cannot tell")[0] if command else question, command[1] if command else ""


def faults_in(report: SweepReport) -> list[str]:
    """The faults that fit some verb."""
    names = dict.fromkeys(name for row in report.verbs.values() for name in row)
    return [name for fault in faults.ALL for name in names if name.partition(" ")[0] == fault.name]


def remarks(report: SweepReport) -> list[str]:
    """What qualifies its verdict, a line for each."""
    lines = [f"waived: {check}: {reason}" for check, reason in report.waived.items()]
    if report.only_faults:
        lines.append(f"only these were tried: {', '.join(report.only_faults)}")
    if report.why_alone:
        advice = "If the tool has only one instance at a time, add `single: true`; otherwise this is a bug"
        lines.append(f"No scenario had a second instance, because none could be made: {report.why_alone}. {advice}")
    lines += [
        f"`{verb}` was not judged; if it is not meant to work like this, add `sweep: {{skip: {{{verb}: REASON}}}}`"
        for verb in report.unjudged
    ]
    lines += [f"dropped: {words}" for words in report.dropped]
    lines += report.doubts
    lines += [f"question: {question}" for question in report.questions]
    if report.histories:
        lines.append(f"{report.histories} random sequences of verbs were chosen by --seed {report.seed}")
    lines += [f"no result of the earlier sweep {run} counts: {why}" for run, why in report.not_counted.items()]
    if report.identity and report.identity.why_unknown:
        lines.append(f"--resume will count none of these results, as {report.identity.why_unknown}")
    if report.shard:
        lines.append(f"this is shard {report.shard}, and its verdict is only on its own scenarios")
    return [*lines, str(Coverage.of([report]))]


def _findings(exploration: Exploration, known: Known, links: dict[str, str]) -> list[ReportedFinding]:
    """A finding may come from this sweep, from earlier sweeps and from the catalogue, and is listed once."""
    search = exploration.agenda.search
    own = []
    for finding in search.findings.found:
        manifest = reader.shown(finding.manifest) if finding.manifest else None
        status = "new" if manifest else "unconfirmed"
        reported = finding.as_reported(with_rows=exploration.verb is None)
        own.append(reported.model_copy(update={"status": status, "manifest": manifest}))

    by_id: dict[str, ReportedFinding] = {}
    for each in sorted([*own, *known.seen], key=lambda each: each.status == "unconfirmed"):
        merged = by_id.setdefault(each.id, _linked(each, links))
        merged.cause = merged.cause or each.cause
        merged.cells = list(dict.fromkeys([*merged.cells, *each.cells]))
        merged.parts = search.reproducers.parts[each.id] or merged.parts or each.parts
        merged.first_seen = min(merged.first_seen, known.memory.first_seen.get(each.id, each.first_seen))
        merged.reason = known.reasons.get(each.id)
        if merged.reason:
            merged.status = "known"
    return sorted(by_id.values(), key=lambda each: (NEW_FIRST.index(each.status), rank(each)))


def _linked(finding: ReportedFinding, links: dict[str, str]) -> ReportedFinding:
    """Until it is reported, a finding's link is the folder of its scenario."""
    return finding.model_copy(update={"link": links.get(finding.link or "")})


def _ledger(head: SweepReport, exploration: Exploration, scenarios: list[PlannedScenario]) -> Iterator[LedgerEntry]:
    """A scenario that this sweep has not planned is forgotten only if it has planned all that there is."""
    agenda = exploration.agenda
    earlier = dict(agenda.memory.entries)
    for scenario in (*scenarios, *(scenario for scenario in agenda.elsewhere if scenario.row != HISTORIES)):
        entry = earlier.pop(scenario.key, None) or LedgerEntry(story=scenario.key, planned_at=head.start)
        if (
            scenario.result
            and scenario.status != "untried"
            and exploration.tour.runs.used_hosts.has_told_its_reads(scenario.result)
        ):
            update = {
                "status": scenario.status,
                "finding": scenario.finding,
                "build": head.build,
                "recovery": scenario.outcome,
            }
            entry = entry.model_copy(update={**update, "played_at": scenario.result.start})
        yield entry
    has_planned_all = not (agenda.unrecorded or head.verb or head.only_faults)
    for entry in earlier.values():
        is_a_history = entry.story.startswith(HISTORIES)
        if entry.is_judged_on(head.build) if is_a_history else not has_planned_all:
            yield entry


def _questions_about_mappings(exploration: Exploration) -> list[str]:
    questions = []
    for reference in exploration.preconditions.swept:
        for path in reference.mapped:
            waiver = f"data/the mapping of {path}".replace(noise.NAME, NAME)
            if not any(fnmatch.fnmatchcase(waiver, each) or each == "data" for each in reference.target.waived):
                questions.append(
                    f"`{reference.target.verb}` changes {path.replace(noise.NAME, NAME)} through a memory mapping, "
                    "and no fault can be injected between two stores. "
                    f"If its format is made to survive that, waive `{waiver}` under `sweep`"
                )
    return list(dict.fromkeys(questions))


def _questions(scenarios: list[PlannedScenario]) -> list[str]:
    """Each is asked once, however many scenarios have met it."""
    by_id: dict[str, str] = {}
    for scenario in scenarios:
        for each in scenario.result.settlements if scenario.result and scenario.has_a_question else []:
            if each.is_a_question:
                by_id.setdefault(each.id, ANY_NAME.sub(NAME, each.message))
    return list(by_id.values())
