"""Outlast: end-to-end lifecycle scenarios for CLIs that manage containers and keep state on the host.

These names are what a suite's own steps, probes and Python scenarios use. They are imported on first use, which keeps
the command line quick.
"""

from __future__ import annotations

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from outlast.context.context import Context as Context
    from outlast.context.tool import Tool as Tool
    from outlast.context.vocabulary.options import InstanceOptions as InstanceOptions
    from outlast.context.vocabulary.options import ProbeOptions as ProbeOptions
    from outlast.context.vocabulary.registration import probe as probe
    from outlast.context.vocabulary.registration import step as step
    from outlast.errors import Failed as Failed
    from outlast.errors import Inconclusive as Inconclusive
    from outlast.errors import NotApplicable as NotApplicable
    from outlast.files.calls import Options as Options
    from outlast.files.types import Duration as Duration
    from outlast.hosts.protocol import Host as Host
    from outlast.player.player import Player as Player

_HOMES = {
    "Context": "context.context",
    "Duration": "files.types",
    "Failed": "errors",
    "Host": "hosts.protocol",
    "Inconclusive": "errors",
    "InstanceOptions": "context.vocabulary.options",
    "NotApplicable": "errors",
    "Options": "files.calls",
    "Player": "player.player",
    "ProbeOptions": "context.vocabulary.options",
    "Tool": "context.tool",
    "probe": "context.vocabulary.registration",
    "step": "context.vocabulary.registration",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'outlast' has no attribute '{name}'")
    return getattr(importlib.import_module(f"outlast.{_HOMES[name]}"), name)
