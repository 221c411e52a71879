"""Host back ends, and the choice between them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from outlast.errors import Invalid, unknown
from outlast.hosts.protocol import Backend, Store

NAMES = ("auto", "isolated", "container", "vm", "local")
DISPOSABLE = ("isolated", "container", "vm")  # `auto` takes the first of these that can start.
EVERY_RUNNER = "pool"
READS_FOLDER = "reads"  # While a run's folder has this, each disposable host leaves there a log of the files it used.
NETWORK = "network"  # A shared host has its own network, so this permission changes nothing there.


def choose(
    name: str,
    inventory: str | None = None,
    allow: Sequence[str] = (),
    run_folder: Path | None = None,
    store: str | None = None,
    kernel: str | None = None,
) -> Backend:
    """The back end that `--host` names. `auto` never takes a shared host, and with a `kernel` it takes `vm`.

    `store` is the path of what `open_store` has made for the run.
    """
    from outlast.hosts.disposable.backend import DisposableBackend
    from outlast.hosts.disposable.container import ContainerHost
    from outlast.hosts.disposable.isolated import IsolatedHost
    from outlast.hosts.shared.local import LocalHost
    from outlast.hosts.vm.host import VmBackend, VmHost

    faults = [permission for permission in allow if permission != NETWORK]
    if faults and not name.startswith("ssh://"):
        raise Invalid(
            f"--allow {faults[0]} is for an ssh:// host, and a runner's permissions are in the inventory; "
            f"any other host takes only --allow {NETWORK}"
        )
    if kernel and name not in ("auto", "vm"):
        raise Invalid("--kernel is for --host vm; any other host has the kernel of its machine")

    def disposable(kind: str) -> DisposableBackend:
        reads_folder = run_folder / READS_FOLDER if run_folder else None
        if kind == "vm":
            return VmBackend(VmHost, NETWORK in allow, store, reads_folder, kernel and os.path.abspath(kernel))
        host = IsolatedHost if kind == "isolated" else ContainerHost
        return DisposableBackend(host, NETWORK in allow, store, reads_folder)

    if name == "auto" and not kernel:
        working = (backend for backend in map(disposable, DISPOSABLE) if not backend.problem())
        return next(working, None) or disposable(DISPOSABLE[0])
    if name in ("auto", *DISPOSABLE):
        return disposable("vm" if kernel else name)
    if name == "local":
        return cast(Backend, LocalHost)  # The class itself serves as the back end.
    return _pool(name, inventory, faults, run_folder)


def open_store(backend: Backend) -> Store:
    """Make what the hosts of a run have in common: the file of its bases, or the guest that they share."""
    from outlast.hosts.disposable.backend import DisposableBackend
    from outlast.hosts.disposable.base_store import BaseStore

    return backend.open_store() if isinstance(backend, DisposableBackend) else BaseStore()


def _pool(name: str, given: str | None, allow: list[str], run_folder: Path | None) -> Backend:
    from outlast.files import inventory
    from outlast.hosts.shared.pool import Pool

    if name.startswith("ssh://"):
        single = inventory.of_url(name, allow)
        return Pool(name, single, dict.fromkeys(single.runners, name), run_folder)
    found = inventory.find(given)
    runners = found.runners if found else {}
    members = {key: key for key, runner in runners.items() if name in (key, EVERY_RUNNER, *runner.labels)}
    if found and members:
        return Pool(name, found, members, run_folder)
    if name == EVERY_RUNNER:
        raise Invalid("there is no inventory; add inventory.yaml to the suite, or set --inventory or OUTLAST_INVENTORY")
    labels = [label for runner in runners.values() for label in runner.labels]
    raise Invalid(unknown("host", name, {*NAMES, *runners, *labels}))
