"""Host back ends, and the choice between them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.hosts.protocol import Backend

NAMES = ("auto", "isolated", "container", "local")
EVERY_RUNNER = "pool"


def choose(
    name: str, inventory: str | None = None, allow: Sequence[str] = (), run_folder: Path | None = None
) -> Backend:
    """The back end that `--host` names. `auto` takes `isolated`, or else `container`; never a shared host."""
    from outlast.hosts.container import ContainerHost
    from outlast.hosts.isolated import IsolatedHost
    from outlast.hosts.local import LocalHost

    if allow and not name.startswith("ssh://"):
        raise Invalid("--allow is for an ssh:// host; a runner's permissions are in the inventory")
    if name == "auto":
        return ContainerHost if IsolatedHost.problem() and not ContainerHost.problem() else IsolatedHost
    backends: dict[str, Backend] = {"isolated": IsolatedHost, "container": ContainerHost, "local": LocalHost}
    return backends.get(name) or _pool(name, inventory, list(allow), run_folder)


def _pool(name: str, given: str | None, allow: list[str], run_folder: Path | None) -> Backend:
    from outlast.files import inventory
    from outlast.hosts.pool import Pool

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
