"""The faults that a sweep injects into a verb: where each fits, and the steps that make it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from outlast.sweep.patterns import NAME
from outlast.sweep.phases import Item
from outlast.sweep.points import API, END, HELPER, LOOKUP, Point

RIVAL_NAME = f"r{NAME}"
RACE_HOLD = "15s"
HANG_FOR = "5s"
TAKES_NO_ROOM = ("unlink", "rmdir")


@dataclass(frozen=True)
class Fault:
    name: str
    words: str  # This starts a sentence, with the verb in place of {verb}.
    fits: Callable[[Point], bool]
    steps: Callable[[str, Point], list[Item]]  # It is given the verb.
    reboots: bool = False
    # The verb runs to its end and can know of the fault. So if it exits 0, it owes its result.
    verb_reports: bool = False
    # It may undo what Docker itself had done and not synced, so that removed objects are back. No tool can help that.
    undoes_docker: bool = False


def _changes(point: Point) -> bool:
    return point.is_in_a_file or point.kind == API


def _is_call(point: Point) -> bool:
    return point.kind == API


def _is_helper(point: Point) -> bool:
    return point.kind == HELPER


def _struck(verb: str, point: Point, **interrupt: object) -> Item:
    return {"tool": {"id": "fault", "verb": verb, "interrupt": {**interrupt, **point.as_moment}}}


def _signal(name: str, **more: object) -> Callable[[str, Point], list[Item]]:
    return lambda verb, point: [_struck(verb, point, by=name, **more)]


def _cut(lose: str) -> Callable[[str, Point], list[Item]]:
    def steps(verb: str, point: Point) -> list[Item]:
        if point.kind == END:
            return [{"tool": verb}, "power-cut" if lose == "data" else {"power-cut": lose}]
        return [_struck(verb, point, by="power-cut", **({} if lose == "data" else {"lose": lose}))]

    return steps


def _full_disk(verb: str, point: Point) -> list[Item]:
    return [_struck(verb, point, by="fill-disk"), {"lift": "fault"}]


def _crash_and_reuse(verb: str, point: Point) -> list[Item]:
    return [_struck(verb, point, by="KILL"), {"reboot": {"reuse-pids": True}}]


def _under(trap: Item, verb: str, **options: object) -> list[Item]:
    return [trap, {"tool": {"verb": verb, "exit": "any", **options}}, {"lift": "fault"}]


def _broken_call(**how: object) -> Callable[[str, Point], list[Item]]:
    def steps(verb: str, point: Point) -> list[Item]:
        which = {"onward": True} if point.kind == LOOKUP else {"nth": point.nth} if point.nth > 1 else {}
        return _under({"break-api": {"id": "fault", "call": point.pattern, **which, **how}}, verb)

    return steps


def _shim(point: Point, **how: object) -> Item:
    program, _, word = point.pattern.partition(" ")
    calls = {"args": f"(^| ){re.escape(word)}( |$)"} if word else {}
    return {"shim": {"id": "fault", "program": program, **calls, **how}}


def _broken_helper(**how: object) -> Callable[[str, Point], list[Item]]:
    return lambda verb, point: _under(_shim(point, **how), verb)


def _hung_helper(verb: str, point: Point) -> list[Item]:
    """`status` has to give up. Any other verb may wait, so its helper goes on after a while."""
    shim = _shim(point, action="hang")
    if verb == "status":
        return _under(shim, verb, id="answer", within="30s")
    return [
        shim,
        {"tool": {"id": "verb", "verb": verb, "exit": "any", "background": True}},
        {"wait": "fault"},
        {"wait": {"for": "verb", "timeout": HANG_FOR, "required": False}},
        {"lift": "fault"},
        {"wait": "verb"},
    ]


def _race(rival_verb: str, rival: str) -> Callable[[str, Point], list[Item]]:
    def steps(verb: str, point: Point) -> list[Item]:
        rivalry = {"rival": rival, "rival-verb": rival_verb, "exit": "any", "hold-for": RACE_HOLD}
        return [{"race": {"id": "fault", "verb": verb, "at": point.as_moment, **rivalry}}]

    return steps


def _or_end(point: Point) -> bool:
    return _changes(point) or point.kind == END


POWER_CUT = Fault("power-cut", "The power was cut during `{verb}`", _or_end, _cut("data"), reboots=True)
RACE = Fault("race", "`{verb}` was overtaken by a `create`", _changes, _race("create", RIVAL_NAME))
RACE_STATUS = Fault("race-status", "`{verb}` was overtaken by `status`", _changes, _race("status", NAME))
PIDS = Fault(
    "kill-reuse-pids",
    "`{verb}` was killed, and after a reboot strangers had its pids",
    _changes,
    _crash_and_reuse,
    reboots=True,
)
# The faults that have found the most come first.
FAULTS = (
    POWER_CUT,
    Fault("kill", "`{verb}` was killed", _changes, _signal("KILL")),
    Fault(
        "helper-junk",
        "A helper of `{verb}` printed junk",
        _is_helper,
        _broken_helper(action="junk", **{"run-first": True}),
    ),
    Fault(
        "api-error",
        "Docker refused a call of `{verb}`",
        lambda point: point.kind in (API, LOOKUP),
        _broken_call(),
        verb_reports=True,
    ),
    Fault(
        "api-error-after",
        "Docker did what `{verb}` asked, but answered with an error",
        _is_call,
        _broken_call(when="after", status=504),
        verb_reports=True,
    ),
    Fault(
        "disk-full",
        "The disk filled up during `{verb}`",
        lambda point: point.is_in_a_file and point.kind not in TAKES_NO_ROOM,
        _full_disk,
        verb_reports=True,
    ),
    Fault("helper-fails", "A helper of `{verb}` failed", _is_helper, _broken_helper(), verb_reports=True),
    RACE,
    PIDS,
    Fault("ctrl-c", "`{verb}` got Ctrl-C", _changes, _signal("INT")),
    Fault("kill-after", "`{verb}` was killed just after Docker had acted", _is_call, _signal("KILL", when="after")),
    Fault(
        "helper-silent",
        "A helper of `{verb}` printed nothing",
        _is_helper,
        _broken_helper(action="junk", stdout="", **{"run-first": True}),
    ),
    RACE_STATUS,
    Fault(
        "power-cut-all",
        "The power was cut during `{verb}`, and took its renames too",
        _or_end,
        _cut("everything"),
        reboots=True,
        undoes_docker=True,
    ),
    Fault(
        "api-lost",
        "Docker did what `{verb}` asked, but its answer was lost",
        _is_call,
        _broken_call(when="after", action="drop"),
        verb_reports=True,
    ),
    Fault("helper-hangs", "A helper of `{verb}` hung", _is_helper, _hung_helper),
)
