"""The faults that Outlast can make up by itself. Each is one typed value, which declares all its traits.

A `VerbFault` strikes a verb at one of its points, a `RivalFault` runs another verb there, and a `HostFault` comes
between two verbs. Each is only a recipe for a manifest's steps, so a sweep's scenario and a hand-written one are
played in the same way. A sweep gives the player its fault as it is. `reading` finds it in a hand-written manifest.

Each module of this package that has a `FAULTS` adds them to the lists below.
"""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Sequence

from outlast.faults.fault import EarlyVerbsFault, Fault, HostFault, RivalFault, VerbFault
from outlast.model.trials import FaultTraits

_NAMES = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "reading"]
_MODULES = [importlib.import_module(f"{__name__}.{name}") for name in _NAMES]
ALL: list[Fault] = sorted((f for module in _MODULES for f in getattr(module, "FAULTS", ())), key=lambda f: f.rank)
IN_VERBS = [fault for fault in ALL if isinstance(fault, VerbFault)]
WITH_RIVALS = [fault for fault in ALL if isinstance(fault, RivalFault)]
WITH_EARLY_VERBS = [fault for fault in ALL if isinstance(fault, EarlyVerbsFault)]
BETWEEN_VERBS = [fault for fault in ALL if isinstance(fault, HostFault)]


def together(found: Sequence[FaultTraits]) -> FaultTraits:
    """Several faults in one trial have the name of the first, and the traits of all."""
    return FaultTraits(
        name=found[0].name,
        takes_down=any(fault.takes_down for fault in found),
        restarts=any(fault.restarts for fault in found),
        is_clean=all(fault.is_clean for fault in found),
        kills_daemons=any(fault.kills_daemons for fault in found),
        undoes_docker=any(fault.undoes_docker for fault in found),
        reports_false_success=any(fault.reports_false_success for fault in found),
        verb_must_succeed=all(fault.verb_must_succeed for fault in found),
    )
