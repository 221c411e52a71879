"""Outlast: end-to-end lifecycle scenarios for CLIs that manage containers and keep state on the host.

These names are what a suite's own steps, probes and Python scenarios use. They are imported on first use, which keeps
the command line quick.
"""

from __future__ import annotations

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outlast.errors import Failed, Inconclusive, NotApplicable
    from outlast.files.types import Duration
    from outlast.hosts.protocol import Host
    from outlast.runner.context import Context
    from outlast.runner.player import Player
    from outlast.runner.tool import Tool
    from outlast.vocabulary import InstanceOptions, Options, ProbeOptions, probe, step

__all__ = [
    "Context",
    "Duration",
    "Failed",
    "Host",
    "Inconclusive",
    "InstanceOptions",
    "NotApplicable",
    "Options",
    "Player",
    "ProbeOptions",
    "Tool",
    "probe",
    "step",
]
_MODULES = ("errors", "vocabulary", "files.types", "hosts.protocol", "runner.tool", "runner.context", "runner.player")


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(importlib.import_module(f"outlast.{module}"), name, None):
            return found
    raise AttributeError(f"module 'outlast' has no attribute '{name}'")
