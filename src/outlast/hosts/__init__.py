"""Host back ends, and the choice between them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.hosts.protocol import Backend

NAMES = ("auto", "isolated", "container", "local")


def choose(
    name: str, inventory: str | None = None, allow: Sequence[str] = (), run_folder: Path | None = None
) -> Backend:
    """The back end that `--host` names. `auto` takes `isolated`, or else `container`; never a shared host."""
    from outlast.hosts.container import ContainerHost
    from outlast.hosts.isolated import IsolatedHost
    from outlast.hosts.local import LocalHost

    if name == "auto":
        return ContainerHost if IsolatedHost.problem() and not ContainerHost.problem() else IsolatedHost
    backends: dict[str, Backend] = {"isolated": IsolatedHost, "container": ContainerHost, "local": LocalHost}
    if name not in backends:
        raise Invalid(unknown("host", name, NAMES))
    return backends[name]
