"""Outlast: end-to-end lifecycle scenarios for CLIs that manage containers and keep state on the host.

These names are what a suite's own steps, probes and Python scenarios use. They are imported on first use, which keeps
the command line quick.
"""

from __future__ import annotations

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outlast.errors import Failed, Inconclusive, NotApplicable
    from outlast.files.calls import Options
    from outlast.files.types import Duration
    from outlast.hosts.protocol import Host
    from outlast.runner.player import Player
    from outlast.runtime.context import Context
    from outlast.runtime.tool import Tool
    from outlast.vocabulary.options import InstanceOptions, ProbeOptions
    from outlast.vocabulary.registration import probe, step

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
_HOMES = {
    "Context": "runtime.context",
    "Duration": "files.types",
    "Failed": "errors",
    "Host": "hosts.protocol",
    "Inconclusive": "errors",
    "InstanceOptions": "vocabulary.options",
    "NotApplicable": "errors",
    "Options": "files.calls",
    "Player": "runner.player",
    "ProbeOptions": "vocabulary.options",
    "Tool": "runtime.tool",
    "probe": "vocabulary.registration",
    "step": "vocabulary.registration",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'outlast' has no attribute '{name}'")
    return getattr(importlib.import_module(f"outlast.{_HOMES[name]}"), name)
