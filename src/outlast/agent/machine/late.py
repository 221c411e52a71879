"""Holding parts of a boot back, and the mounts that can be among them.

What is late waits for a gate, which is a unit that finishes starting only when it is released. So this is an ordering
and not a delay: whatever does not wait for the late part always has its turn first, however busy the machine is.
"""

from __future__ import annotations

import contextlib
import glob
import os
import subprocess
import time
from collections.abc import Sequence

from .. import processes
from . import systemd, systemd_setup, uplink

THIS_BOOT = "/run/systemd/system"
GATE = "outlast-gate.service"
GATE_PIPE = "/run/outlast-gate"
GATE_UNIT = f"""[Unit]
DefaultDependencies=no
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/cat {GATE_PIPE}
"""
AFTER_GATE = f"[Unit]\nWants={GATE}\nAfter={GATE}\n"
MOUNT_SOURCES = "/outlast/mounts"
MOUNT_UNIT = """[Unit]
Description=outlast mount {id}
DefaultDependencies=no
[Mount]
What={source}
Where={path}
Options=bind
"""
POLL_S = 0.05
QUIET_POLLS = 4
# A unit that is asleep while it starts may be waiting for what is late, so it is not awaited for longer than this.
BLOCKED_S = 3
LIMIT_S = 30


def add_mount(mount_id: str, path: str) -> None:
    """Mount a new, empty folder of the system's disk there, now and at every boot."""
    source = f"{MOUNT_SOURCES}/{mount_id}"
    os.mkdir(source)
    name = systemd.run_checked("systemd-escape", "--path", "--suffix=mount", path).strip()
    unit = f"{systemd_setup.UNITS}/{name}"
    systemd_setup.write(unit, MOUNT_UNIT.format(id=mount_id, source=source, path=path.replace("%", "%%")))
    systemd_setup.link(f"{systemd_setup.UNITS}/local-fs.target.wants/{name}", unit)
    systemd.run_checked("systemctl", "daemon-reload")
    systemd.run_checked("systemctl", "start", name)


def arrange(late: Sequence[str]) -> None:
    """Call this before systemd starts."""
    if "network" in late:
        _drop_in("network-online.target", AFTER_GATE)
    else:
        uplink.connect()
    if "engine" in late:
        _drop_in("docker.service", AFTER_GATE)
    for unit in glob.glob(f"{systemd_setup.UNITS}/*.mount"):
        with open(unit) as file:
            mount_id = file.read().partition("Description=outlast mount ")[2].partition("\n")[0]
        if mount_id:
            _drop_in(os.path.basename(unit), AFTER_GATE if mount_id in late else "[Unit]\nBefore=local-fs.target\n")
    if late:
        os.mkfifo(GATE_PIPE)
        systemd_setup.write(f"{THIS_BOOT}/{GATE}", GATE_UNIT)
        systemd_setup.link(f"{THIS_BOOT}/multi-user.target.wants/{GATE}", f"{THIS_BOOT}/{GATE}")


def release(late: list[str]) -> None:
    """Wait until all that can go on has had its turn, and then open the gate."""
    systemd.wait_until_it_answers()
    _wait_until_quiet()
    if "network" in late:
        uplink.connect()
    with open(GATE_PIPE, "w"):
        pass


def _drop_in(unit: str, text: str) -> None:
    systemd_setup.write(f"{THIS_BOOT}/{unit}.d/outlast-order.conf", text)


def _wait_until_quiet() -> None:
    """It is quiet when no process wants the CPU, and none has come or gone. Time spent waiting for a CPU is not."""
    limit = time.monotonic() + LIMIT_S
    quiet_polls = 0
    asleep_s = 0.0
    earlier: set[int] = set()
    while time.monotonic() < limit:
        time.sleep(POLL_S)
        others = {pid: process for pid, process in processes.table().items() if pid != os.getpid()}
        is_asleep = all(process.state not in "RD" for process in others.values())
        quiet_polls = quiet_polls + 1 if is_asleep and others.keys() == earlier else 0
        asleep_s += POLL_S if is_asleep else 0
        earlier = set(others)
        if quiet_polls >= QUIET_POLLS:
            if asleep_s >= BLOCKED_S or not _units_still_starting():
                return
            quiet_polls = 0


def _units_still_starting() -> bool:
    with contextlib.suppress(OSError, subprocess.TimeoutExpired):
        jobs = [line.split() for line in systemd.run_checked("systemctl", "list-jobs", "--no-legend").splitlines()]
        return {job[1] for job in jobs if job[-1:] == ["running"]} != {GATE}
    return True
