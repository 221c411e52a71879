"""Where the time of a finished sweep went, from its results."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from outlast.model.results import Result
from outlast.model.sweeps import SweepReport

NO_FAULT = "Scenarios with no fault"
HOST = "A new host and a second instance"
SET_UP = "Making the instance"
FAULT = "The verb and its fault"
RECOVERY = "Recovery, judging and `destroy`"
CONTRACTS = "Contracts with a fault"
STAGES = (NO_FAULT, HOST, SET_UP, FAULT, RECOVERY, CONTRACTS)
CONTRACTS_WITH_NO_FAULT = ("destroy-leaves-nothing", "status-changes-nothing")
FIRST_FAULTS = ("kill at", "power-cut after it has returned", "reboot after it has returned")


class Span(NamedTuple):
    start: float
    end: float
    stage: str


def seconds_by_stage(results: list[Result]) -> Counter[str]:
    """Each moment is shared equally among the scenarios that were running then."""
    spans = [span for result in results for span in _spans_of(result)]
    seconds: dict[str, float] = dict.fromkeys(STAGES, 0)
    for start, end in itertools.pairwise(sorted({moment for span in spans for moment in span[:2]})):
        running = [span.stage for span in spans if span.start <= start < span.end]
        for stage in running:
            seconds[stage] += (end - start) / len(running)
    return Counter({stage: round(each) for stage, each in seconds.items()})


def _spans_of(result: Result) -> Iterator[Span]:
    start, end = result.start, result.start + result.duration_s
    if "-record-" in result.id or result.id.endswith(CONTRACTS_WITH_NO_FAULT):
        yield Span(start, end, NO_FAULT)
        return
    own = [phase for phase in result.phases if phase.name != "neighbour"]
    fault = next((phase for phase in own if phase.name.endswith("fault")), None)
    if fault is None:
        yield Span(start, end, CONTRACTS)
        return
    probes = [item.start for phase in own for item in phase.items if item.section == "expect"]
    moments = [start, own[0].start, fault.start, min(probes, default=end), end]
    for span, stage in zip(itertools.pairwise(moments), (HOST, SET_UP, FAULT, RECOVERY), strict=True):
        yield Span(*span, stage)


def seconds_until_every_verb_is_struck(report: SweepReport, results: list[Result]) -> float:
    """By then, each verb has been killed, and has had a power cut and a reboot after it."""
    verbs = [verb for verb, faults in report.verbs.items() if " " not in verb and "kill" in faults]
    wanted = [f"{verb}: {fault}" for verb in verbs for fault in FIRST_FAULTS] + ["between verbs: reboot"]
    ends = [[each.start + each.duration_s for each in results if each.title.startswith(title)] for title in wanted]
    return max(min(each) for each in ends if each) - report.start
