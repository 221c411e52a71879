"""Counting what a tool has put on a host."""

from __future__ import annotations

import posixpath
from typing import Literal

from outlast.context.context import Context

Kind = Literal["containers", "volumes", "networks", "units"]
UNIT_FOLDERS = ("/etc/systemd/system", "~/.config/systemd/user")
UNIT_SUFFIXES = (".service", ".socket", ".timer", ".path")
ENGINE_UNITS = ("docker.service", "docker.socket", "containerd.service")


def names_of(context: Context, kind: Kind) -> list[str]:
    """For units, these are the files that are not empty, and the links that enable them."""
    if kind != "units":
        return sorted(thing.name for thing in context.now.things(kind).values() if hasattr(thing, "name"))
    files = context.host.agent.scan([context.path(folder) for folder in UNIT_FOLDERS])
    return sorted(
        context.short(path)
        for path, file in files.items()
        if path.endswith(UNIT_SUFFIXES) and file.size and posixpath.basename(path) not in ENGINE_UNITS
    )
