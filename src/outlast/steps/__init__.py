"""The built-in steps. Importing a module registers its steps."""

from outlast.steps import (  # noqa: F401
    clock,
    commands,
    containers,
    data,
    disks,
    engine,
    files,
    host,
    instances,
    power,
    race,
    reboot,
    record,
    shim,
    systemd,
    upgrade,
    waiting,
)
