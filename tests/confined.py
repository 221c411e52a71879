"""Runs a command with a disposable host's limits, but among the machine's files. The tests' own dockerd runs so.

Start it in new mount, network and PID namespaces, with the folders of a cgroup, `--` and the command.
"""

import os
import sys
from pathlib import Path

from outlast.agent import linux
from outlast.agent.machine import capabilities, cgroups, device_filter, kernel_files, loop
from outlast.agent.machine.device_filter import BLOCK, CHARACTER, Device

# The keeper of a `container` host runs on this engine. It makes disks, and restarts its host's uptime.
KEEPERS_DEVICES = [Device(BLOCK, loop.MAJOR), Device(CHARACTER, 10, 237)]
KEEPERS_RIGHT = "sys_time"


def main(folders, command):
    for folder in folders:
        if Path(folder, "cgroup.controllers").exists():
            device_filter.attach(folder, device_filter.HARMLESS + KEEPERS_DEVICES)
        elif Path(folder, "cpuset.cpus").exists():
            Path(folder, "cgroup.clone_children").write_text("1")
        Path(folder, "engine").mkdir()
        Path(folder, "engine/cgroup.procs").write_text("0")
    linux.mount("tmpfs", "/run", "tmpfs")
    linux.mount(cgroups.TOP, linux.folder("/run/cgroups"), flags=linux.MS_BIND | linux.MS_REC)
    kernel_files.mount_for_host("", is_protected=True)
    linux.mount("/run/cgroups", cgroups.TOP, flags=linux.MS_BIND | linux.MS_REC)
    linux.call("umount2", "/run/cgroups", linux.MNT_DETACH)
    for name, number in capabilities.WITHHELD.items():
        if name != KEEPERS_RIGHT:
            linux.prctl(linux.PR_CAPBSET_DROP, number)
    os.execv(command[0], command)


divide = sys.argv.index("--")
main(sys.argv[1:divide], sys.argv[divide + 1 :])
