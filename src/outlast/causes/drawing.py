"""A scenario's trace as the rows of a report: its calls beside the baseline's, with the faults between them."""

from __future__ import annotations

import difflib
import itertools
import re
from collections.abc import Iterator, Sequence

from outlast.causes import syncs
from outlast.causes.evidence import STOPPING, Evidence
from outlast.context.timeline import Call, Strike
from outlast.model import traces
from outlast.model.results import TraceRow

MOST_ROWS = 120
ROWS_AROUND_A_MARK = 12
MOST_CENTRES = 6
MOST_CALLS_ALIGNED = 2000


def rows(evidence: Evidence, blamed: Sequence[Call], verb: str | None, usual_calls: Sequence[str]) -> list[TraceRow]:
    """The baseline's calls go beside those of the first run of `verb`."""
    timeline = evidence.timeline
    phases = [strike.phase for strike in timeline.strikes[-1:]] + [call.run.phase for call in blamed]
    since = min(phases, default=timeline.phase)
    runs = [run for run in timeline.runs if run.phase >= since]
    own = next((run for run in runs if run.verb == verb), None)
    unsynced = _unsynced(evidence)

    blamed = blamed[: MOST_CENTRES // 2]
    drawn: list[TraceRow] = []
    of_the_verb: list[TraceRow] = []
    for each in _in_order(evidence, since):
        if isinstance(each, Strike):
            held = f", just before `{_shown(evidence, each.held)}`" if each.held else ""
            drawn.append(TraceRow(call=f"{each.words}{held}", mark="fault"))
        else:
            row = TraceRow(by=_doer(each), call=_shown(evidence, each.traced), is_blamed=each in blamed)
            row.mark = "unsynced" if each in unsynced else ""
            drawn.append(row)
            of_the_verb += drawn[-1:] if each.run is own else []
    if not any(row.by for row in drawn):
        return []
    return _shortened(_folded(_beside_the_baseline(drawn, of_the_verb, usual_calls)))


def _in_order(evidence: Evidence, since: int) -> Iterator[Call | Strike]:
    strikes = [strike for strike in evidence.timeline.strikes if strike.phase >= since]
    for call in evidence.calls:
        while strikes and strikes[0].place <= call.place:
            yield strikes.pop(0)
        if call.run.phase >= since:
            yield call
    yield from strikes


def _unsynced(evidence: Evidence) -> set[Call]:
    """With no fault that stops anything, a call is unsynced if it was so at the end."""
    strike = evidence.strike(*STOPPING)
    before = evidence.calls_before(strike) if strike else evidence.calls
    return set(itertools.chain.from_iterable(syncs.unsynced_data(before).values()))


def _shown(evidence: Evidence, traced: traces.Traced) -> str:
    context = evidence.context
    return traces.shown(traced, context.host.home, context.names[0])


def _doer(call: Call) -> str:
    return f"{call.run.verb}: {call.traced.program}" + (" (daemon)" if call.traced.in_daemon else "")


def _beside_the_baseline(drawn: list[TraceRow], own: list[TraceRow], usual_calls: Sequence[str]) -> list[TraceRow]:
    """What only the baseline did comes after the fault, since that is usually what the fault has kept the verb from."""
    ours = [_shape(row.call) for row in own[:MOST_CALLS_ALIGNED]]
    matcher = difflib.SequenceMatcher(None, ours, list(map(_shape, usual_calls)), autojunk=False)
    only_the_baselines: dict[int, list[TraceRow]] = {}
    for how, start, end, usual_start, usual_end in matcher.get_opcodes():
        theirs = usual_calls[usual_start:usual_end]
        if how == "equal":
            for row, call in zip(own[start:end], theirs, strict=True):
                row.twin = call
        elif theirs:
            place = next(place for place, row in enumerate(drawn) if row is own[end - 1]) + 1 if end else 0
            while place < len(drawn) and drawn[place].mark == "fault":
                place += 1
            only_the_baselines[place] = [TraceRow(twin=call) for call in theirs]
    merged = []
    for place in range(len(drawn) + 1):
        merged += [*only_the_baselines.get(place, []), *drawn[place : place + 1]]
    return merged


def _shape(call: str) -> str:
    """A word that has a digit may be a pid, an id or a part of a temporary file's name."""
    return re.sub(r"[^\W_]*\d[^\W_]*", "*", call)


def _folded(drawn: list[TraceRow]) -> list[TraceRow]:
    folded = []
    for row, group in itertools.groupby(drawn):
        times = len(list(group))
        if times > 1:
            row.call, row.twin = (f"{text} ({times} times)" if text else "" for text in (row.call, row.twin))
        folded.append(row)
    return folded


def _shortened(drawn: list[TraceRow]) -> list[TraceRow]:
    if len(drawn) <= MOST_ROWS:
        return drawn
    centres = [0, *(place for place, row in enumerate(drawn) if row.mark == "fault" or row.is_blamed)][:MOST_CENTRES]
    kept = {centre + offset for centre in centres for offset in range(-ROWS_AROUND_A_MARK, ROWS_AROUND_A_MARK + 1)}
    shortened: list[TraceRow] = []
    for is_kept, group in itertools.groupby(enumerate(drawn), key=lambda each: each[0] in kept):
        part = [row for _, row in group]
        shortened += part if is_kept else [TraceRow(call=f"{len(part)} more lines", mark="gap")]
    return shortened
