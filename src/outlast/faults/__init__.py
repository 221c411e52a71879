"""The faults that Outlast can make up by itself. Each is one typed value, which declares all its traits.

A `VerbFault` strikes a verb at one of its points, a `RivalFault` runs another verb there, and a `HostFault` comes
between two verbs. Each is only a recipe for a manifest's steps, so a sweep's story and a hand-written one are played in
the same way. `recognise` leads back from steps to the fault, for the promises, which must know what has happened.

Each module of this package that has a `FAULTS` adds them to the lists below.
"""

from __future__ import annotations

import dataclasses
import importlib
import pkgutil
from collections.abc import Sequence

from outlast.faults.fault import Fault, HostFault, RivalFault, VerbFault, does_harm, marks_of
from outlast.model.instructions import Instruction

_MODULES = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
ALL: list[Fault] = sorted((f for module in _MODULES for f in getattr(module, "FAULTS", ())), key=lambda f: f.rank)
IN_VERBS = [fault for fault in ALL if isinstance(fault, VerbFault)]
WITH_RIVALS = [fault for fault in ALL if isinstance(fault, RivalFault)]
BETWEEN_VERBS = [fault for fault in ALL if isinstance(fault, HostFault)]


def recognise(steps: Sequence[Instruction]) -> Fault | None:
    """The fault that these steps make. If they make several, it has the name of the closest and the traits of all."""
    harmful = [step for step in steps if does_harm(step)]
    if not harmful:
        return None
    marks = marks_of(steps)
    found = [fault for fault in ALL if fault.marks <= marks]
    # Nothing is known of any other step, so it may have stopped the instance.
    found += [
        Fault(name=step.name, words="", rank=0, marks=frozenset(), takes_down=True)
        for step in harmful
        if not any(fault.marks & marks_of([step]) for fault in found)
    ]
    return dataclasses.replace(
        max(found, key=lambda fault: len(fault.marks)),
        takes_down=any(fault.takes_down for fault in found),
        restarts=any(fault.restarts for fault in found),
        undoes_docker=any(fault.undoes_docker for fault in found),
        deceives=any(fault.deceives for fault in found),
        spares_the_verb=all(fault.spares_the_verb for fault in found),
    )
