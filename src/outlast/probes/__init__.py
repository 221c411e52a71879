"""The built-in probes. Importing a module registers its probes."""

from outlast.probes import (  # noqa: F401
    census,
    commands,
    containers,
    files,
    health,
    leftovers,
    loss,
    network,
    one_of,
    processes,
    records,
    registry,
    secrets,
    state,
    systemd,
    truth,
    volumes,
)
