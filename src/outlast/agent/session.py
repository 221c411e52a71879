"""The login that the agent lives in on a runner, and the account's services."""

from __future__ import annotations

import os
import pwd
from pathlib import Path

from . import survey, units
from .messages import SessionRecord

VARIABLES = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "XDG_SESSION_ID", "SHELL")
# A desktop's own services go into other slices than this one, or have these names.
APPLICATIONS = "app.slice"
BUILT_IN_PREFIXES = ("systemd-", "dbus")


def describe() -> SessionRecord:
    account = pwd.getpwuid(os.geteuid()).pw_name
    env = {name: os.environ[name] for name in VARIABLES if name in os.environ}
    has_manager = "XDG_RUNTIME_DIR" in env and os.path.exists(f"{env['XDG_RUNTIME_DIR']}/systemd/private")
    return {
        "env": env,
        "has_manager": has_manager,
        "lingers": os.path.exists(f"/var/lib/systemd/linger/{account}"),
        "services": _started_services(account) if has_manager else [],
    }


def _started_services(account: str) -> list[str]:
    """A service that has run and ended counts too."""
    properties = "--property=Id,Slice,InactiveExitTimestampMonotonic"
    started = []
    for block in units.systemctl(["show", "--all", properties, "*.service"], account).split("\n\n"):
        facts = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        has_started = facts.get("InactiveExitTimestampMonotonic", "0") != "0"
        if has_started and facts.get("Slice") == APPLICATIONS and not facts["Id"].startswith(BUILT_IN_PREFIXES):
            started.append(facts["Id"])
    return sorted(started)


def restore(work: str, stop_lingering: bool) -> None:
    """Remove the account's units that name the run's folder, which is about to go."""
    account = pwd.getpwuid(os.geteuid()).pw_name
    for unit in Path.home().glob(".config/systemd/user/*.*"):
        if unit.is_file() and os.fsencode(work) in unit.read_bytes():
            units.systemctl(["disable", "--now", "--", unit.name], account)
            unit.unlink(missing_ok=True)
            units.systemctl(["daemon-reload"], account)
    if stop_lingering and os.path.exists(f"/var/lib/systemd/linger/{account}"):
        survey.run(["loginctl", "disable-linger"])
