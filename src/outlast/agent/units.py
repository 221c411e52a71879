"""Asking systemd about units, without logging anybody in."""

from __future__ import annotations

import os
import pwd
import subprocess

from .messages import UnitRecord

LIMIT_S = 60


def describe(name: str, account: str | None) -> UnitRecord:
    """With `account`, it is a unit of that account's own manager, which may not be running."""
    enabled = systemctl(["is-enabled", "--", name], account, offline=True)
    shown = systemctl(["show", "--property=LoadState,ActiveState", "--", name], account)
    facts = dict(line.split("=", 1) for line in shown.splitlines() if "=" in line)
    has_file = enabled not in ("", "not-found")
    return {
        "exists": has_file or facts.get("LoadState", "not-found") != "not-found",
        "active": facts.get("ActiveState", "inactive"),
        "enabled": enabled == "enabled",
    }


def failed(account: str | None) -> list[str]:
    listing = systemctl(["list-units", "--state=failed", "--plain", "--no-legend"], account)
    return [line.split()[0] for line in listing.splitlines() if line.strip()]


def systemctl(arguments: list[str], account: str | None, offline: bool = False) -> str:
    """With `offline`, the answer comes from the unit files, so no manager need run."""
    env = {"PATH": os.defpath, "SYSTEMD_OFFLINE": "1" if offline else "0"}
    user = group = None
    if account:
        entry = pwd.getpwnam(account)
        env |= {"HOME": entry.pw_dir, "XDG_RUNTIME_DIR": f"/run/user/{entry.pw_uid}"}
        arguments = ["--user", *arguments]
        if entry.pw_uid != os.geteuid():
            user, group = entry.pw_uid, entry.pw_gid
    argv = ["systemctl", *arguments]
    done = subprocess.run(argv, env=env, user=user, group=group, capture_output=True, text=True, timeout=LIMIT_S)
    return done.stdout.strip()
