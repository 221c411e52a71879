"""Host back ends, and the choice between them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.hosts.protocol import Backend

NAMES = ("auto", "isolated", "container", "local")
DISPOSABLE = ("isolated", "container")
EVERY_RUNNER = "pool"
READS_FOLDER = "reads"  # While a run's folder has this, each disposable host leaves there a log of the files it used.
NETWORK = "network"  # A shared host has its own network, so this permission changes nothing there.


def choose(
    name: str,
    inventory: str | None = None,
    allow: Sequence[str] = (),
    run_folder: Path | None = None,
    base_store: str | None = None,
) -> Backend:
    """The back end that `--host` names. `auto` takes `isolated`, or else `container`; never a shared host.

    `base_store` is the path of the run's `BaseStore`.
    """
    from outlast.hosts.disposable.container import ContainerHost
    from outlast.hosts.disposable.host import DisposableBackend, DisposableHost
    from outlast.hosts.disposable.isolated import IsolatedHost
    from outlast.hosts.shared.local import LocalHost

    faults = [permission for permission in allow if permission != NETWORK]
    if faults and not name.startswith("ssh://"):
        raise Invalid(
            f"--allow {faults[0]} is for an ssh:// host, and a runner's permissions are in the inventory; "
            f"any other host takes only --allow {NETWORK}"
        )
    if name == "auto":
        name = "container" if IsolatedHost.problem() and not ContainerHost.problem() else "isolated"
    disposable: dict[str, type[DisposableHost]] = {"isolated": IsolatedHost, "container": ContainerHost}
    if name in disposable:
        reads_folder = run_folder / READS_FOLDER if run_folder else None
        return DisposableBackend(disposable[name], NETWORK in allow, base_store, reads_folder)
    return LocalHost if name == "local" else _pool(name, inventory, faults, run_folder)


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
