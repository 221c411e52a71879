"""The promise `status`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge import answers
from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.judge.returning import breach_of
from outlast.model.breaches import Breach


def _check(case: Case) -> Iterator[Breach]:
    """Any harm that it does shows under the promise for the thing that is harmed."""
    status, healthy = case.record.last("first status", case.name), case.record.last("healthy status", case.name)
    for action in case.record.all_of("first status"):
        if action.problem:
            yield breach_of("its answer", action.problem)
    for action in case.record.all_of("asked"):
        if action.problem and action.problem.has_hung:
            yield breach_of(f"`{action.verb}`", action.problem)
    if status is None or status.problem or not status.answer or not was_dead(case):
        return
    # If it never came to work, that is reported, and no answer shows what the tool calls healthy.
    reading = answers.read(status.answer, [healthy.answer], case.name) if healthy and healthy.answer else None
    expected, said = "another exit code, or other output", status.answer.text.strip()
    if reading == "the same":
        yield Breach("its claim", "`status` calls a dead instance healthy", expected, said)
    elif reading == "unclear":
        yield Breach("its claim", answers.UNCLEAR, expected, said, question=answers.HOW_TO_SETTLE)


def was_dead(case: Case) -> bool:
    """No container ran, either before `status` or after it. With `autostart`, one may run for a moment in between."""
    looks = case.after_the_fault
    around = looks[: [look.after for look in looks].index("status") + 1]
    was_running = bool(case.before.running(case.name)) and not any(look.unread for look in around)
    return was_running and not case.terms.autostart and not any(look.running(case.name) for look in around)


PROMISE = Promise(
    id="status",
    words="`status` answers within 30 seconds, and does not answer for a dead instance as for a live one",
    harm="does not work",
    applies=lambda case: case.terms.has_own("status") and case.trial.has_a_fault,
    check=_check,
    uses_baseline=False,
    holds_in_a_race=True,
)
