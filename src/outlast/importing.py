"""Importing the bulk of Outlast, which every command and every pytest worker does when it starts."""

from __future__ import annotations

import gc
import importlib
from types import ModuleType


def without_collector(name: str) -> ModuleType:
    """What is imported is never garbage. Keeping the collector away from it saves a quarter of a second."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
