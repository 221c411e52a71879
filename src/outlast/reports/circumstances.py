"""When a failure happens, in a few words, and how ordinary that is."""

from __future__ import annotations

import re
from typing import NamedTuple

from outlast.model.results import Item

STRUCK = re.compile(r"struck by (\S+) at `(.*)`")  # An interrupted step says this.
EVERY_DAY, NOW_AND_THEN, SELDOM = range(3)


class Circumstance(NamedTuple):
    words: str
    rarity: int


# The key is the start of the name of a fault or of its step, and the first that fits is taken.
BY_FAULT = {
    "reboot-reuse-pids": Circumstance("after a reboot, once its old pid is in use", SELDOM),
    "kill-reuse-pids": Circumstance("after a crash, once its old pid is in use", SELDOM),
    "reuse-pids": Circumstance("after a crash, once its old pid is in use", SELDOM),
    "reboot": Circumstance("after a reboot", EVERY_DAY),
    "upgrade": Circumstance("after an upgrade", EVERY_DAY),
    "logout": Circumstance("after a logout", EVERY_DAY),
    "ctrl-c": Circumstance("after Ctrl-C", EVERY_DAY),
    "stop-container": Circumstance("after its container was stopped", EVERY_DAY),
    "engine-restart": Circumstance("after Docker is restarted", EVERY_DAY),
    "restart-engine": Circumstance("after Docker is restarted", EVERY_DAY),
    "kill-container": Circumstance("after its container was killed", NOW_AND_THEN),
    "kill-daemon": Circumstance("when its daemon is dead", NOW_AND_THEN),
    "stop-daemon": Circumstance("when its daemon is dead or frozen", NOW_AND_THEN),
    "stop-engine": Circumstance("when Docker is down", NOW_AND_THEN),
    "kill": Circumstance("after a command was killed", NOW_AND_THEN),
    "power-cut": Circumstance("after a power cut", NOW_AND_THEN),
    "unclean-stop": Circumstance("after a crash of the machine", NOW_AND_THEN),
    "keep-tmp": Circumstance("after a crash of the machine", NOW_AND_THEN),
    "disk-full": Circumstance("when the disk fills up", NOW_AND_THEN),
    "full-disk": Circumstance("when the disk fills up", NOW_AND_THEN),
    "fill-disk": Circumstance("when the disk fills up", NOW_AND_THEN),
    "short-write": Circumstance("when the disk is nearly full", NOW_AND_THEN),
    "race": Circumstance("when two commands run at once", NOW_AND_THEN),
    "same-instance": Circumstance("when two commands run at once", NOW_AND_THEN),
    "late-": Circumstance("after a boot in which the network or Docker is late", NOW_AND_THEN),
    "change-address": Circumstance("after the machine gets another address", NOW_AND_THEN),
    "other-order": Circumstance("when its containers start in another order", NOW_AND_THEN),
    "api-": Circumstance("when a call to Docker goes wrong", SELDOM),
    "break-api": Circumstance("when a call to Docker goes wrong", SELDOM),
    "damage-file": Circumstance("once one of its files is damaged", SELDOM),
    "shim": Circumstance("when a program that it runs goes wrong", SELDOM),
    "helper-": Circumstance("when a program that it runs goes wrong", SELDOM),
}


def fault_in(step: Item) -> str | None:
    """The fault that a step has made, by a name that `of` knows."""
    if struck := STRUCK.match(step.message):
        return {"INT": "ctrl-c", "power-cut": "power-cut", "fill-disk": "fill-disk"}.get(struck[1], "kill")
    return step.name if step.name.startswith(tuple(BY_FAULT)) else None


def of(fault: str | None) -> Circumstance:
    if not fault:
        return Circumstance("in ordinary use", EVERY_DAY)
    found = (each for start, each in BY_FAULT.items() if fault.startswith(start))
    return next(found, Circumstance("after a fault", SELDOM))
