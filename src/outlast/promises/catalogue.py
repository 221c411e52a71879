"""All the promises, in the order in which they are judged."""

from __future__ import annotations

import importlib
import pkgutil
from pathlib import Path

from outlast.errors import unknown
from outlast.files.document import Place
from outlast.files.profile import Sweep
from outlast.promises.promise import Promise

_OWED = Path(__file__).with_name("owed")
_MODULES = [
    importlib.import_module(f"outlast.promises.owed.{each.name}") for each in pkgutil.iter_modules([str(_OWED)])
]
ALL: list[Promise] = sorted((module.PROMISE for module in _MODULES), key=lambda promise: promise.rank)
BY_ID = {promise.id: promise for promise in ALL}


def check_waiver(waiver: str) -> str:
    """A waiver is a promise's id, or `id/subject`. Raises ValueError if there is no such promise."""
    promise_id = waiver.partition("/")[0]
    if promise_id not in BY_ID:
        raise ValueError(unknown("promise", promise_id, BY_ID))
    return waiver


def check_waivers(top: Place, sweep_key: Sweep) -> None:
    """Raise Invalid unless every waiver under a file's `sweep` key names a promise."""
    for waiver in sweep_key.waive:
        try:
            check_waiver(waiver)
        except ValueError as error:
            raise top.at("sweep", "waive", waiver).invalid(str(error)) from None
