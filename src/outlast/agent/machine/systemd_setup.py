"""Making the host's copy of the machine's systemd fit to boot: none of the machine's own units, and no hardware."""

from __future__ import annotations

import glob
import os
import shutil
import subprocess
import tempfile
import uuid

from .engine import CONTAINERD_CONFIG

UNITS = "/etc/systemd/system"
GENERATORS = ("system-generators", "user-generators")
# These read only files of which the host has none at first, so all that they make is for the tool.
GENERATORS_FOR_ANY_TOOL = ("systemd-fstab-generator", "systemd-rc-local-generator", "systemd-sysv-generator")
GENERATOR_LIMIT_S = 60
# These would act on the machine's kernel or hardware, or would wait for devices that the host does not have.
MASKED = """
    console-getty.service getty.target getty-static.service kmod-static-nodes.service ldconfig.service tmp.mount
    dev-hugepages.mount proc-sys-fs-binfmt_misc.automount sys-fs-fuse-connections.mount sys-kernel-config.mount
    sys-kernel-debug.mount sys-kernel-tracing.mount systemd-binfmt.service systemd-firstboot.service
    systemd-hwdb-update.service systemd-journald-audit.socket systemd-journal-catalog-update.service
    systemd-modules-load.service systemd-random-seed.service systemd-remount-fs.service systemd-repart.service
    systemd-sysctl.service systemd-sysusers.service systemd-udevd.service systemd-udev-trigger.service
    systemd-udevd-control.socket systemd-udevd-kernel.socket systemd-update-utmp.service modprobe@.service
    systemd-update-utmp-runlevel.service systemd-tmpfiles-clean.timer
""".split()  # noqa: SIM905
ENABLED = {"docker.service": "multi-user", "containerd.service": "multi-user", "docker.socket": "sockets"}
# Root on the host may lack the right to raise a limit, and the engine is restarted more often than a real one.
ENGINE_DROP_IN = """[Unit]
StartLimitIntervalSec=0
[Service]
ExecStartPre=
OOMScoreAdjust=0
"""
PAM_SERVICE = """account required pam_permit.so
auth required pam_permit.so
session required pam_systemd.so type=tty class=user
"""


def configure(outer_socket: str, package_files: list[str]) -> None:
    """Call this on the first boot, inside the host's root. See `Settings` for `package_files`."""
    own = {os.path.basename(path) for path in package_files}
    enabled = {path: os.readlink(path) for path in glob.glob(f"{UNITS}/*.wants/*") if os.path.basename(path) in own}
    for folder in (UNITS, "/etc/systemd/user", "/var/lib/systemd/linger", "/var/lib/systemd/timers"):
        shutil.rmtree(folder, ignore_errors=True)
    for path in glob.glob("/etc/rc.local") + glob.glob("/etc/rc?.d/*"):
        os.unlink(path)
    for path, target in enabled.items():
        link(path, target)
    for kind in GENERATORS:
        generators = [
            path for top in ("/etc", "/usr/lib", "/usr/local/lib") for path in glob.glob(f"{top}/systemd/{kind}/*")
        ]
        for name in {os.path.basename(path) for path in generators} - {*own, *GENERATORS_FOR_ANY_TOOL}:
            link(f"/etc/systemd/{kind}/{name}", "/dev/null")
    for generator in (path for path in package_files if "/system-generators/" in path):
        for name in _units_made_by(generator):
            link(f"{UNITS}/{name}", "/dev/null")
    for name in MASKED:
        link(f"{UNITS}/{name}", "/dev/null")
    for name, target in ENABLED.items():
        link(f"{UNITS}/{target}.target.wants/{name}", f"/lib/systemd/system/{name}")
    # The host clears /tmp itself, because a boot may be asked to keep it.
    link("/etc/tmpfiles.d/tmp.conf", "/dev/null")

    files = {
        "/etc/fstab": "",
        "/etc/machine-id": f"{uuid.uuid4().hex}\n",
        "/etc/systemd/journald.conf.d/outlast.conf": "[Journal]\nReadKMsg=no\nStorage=volatile\nAudit=\n",
        "/etc/systemd/logind.conf.d/outlast.conf": "[Login]\nUserStopDelaySec=0\nKillUserProcesses=no\n",
        "/etc/pam.d/outlast": PAM_SERVICE,
        "/etc/default/docker": "",
        "/etc/containerd/config.toml": CONTAINERD_CONFIG,
        f"{UNITS}/containerd.service.d/outlast.conf": ENGINE_DROP_IN,
        f"{UNITS}/docker.service.d/outlast.conf": ENGINE_DROP_IN,
        f"{UNITS}/docker.socket.d/outlast.conf": f"[Socket]\nListenStream={outer_socket}\n",
    }
    for path, text in files.items():
        write(path, text)


def _units_made_by(generator: str) -> list[str]:
    """No tool has run on the host yet. So what the generator makes now is for the machine's own services."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([generator, folder, folder, folder], capture_output=True, timeout=GENERATOR_LIMIT_S, check=False)
        made = [os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names]
        units = [path for path in made if "@" in os.path.basename(path) or not os.path.islink(path)]
        return [os.path.basename(path) for path in units if not path.endswith(".conf")]


def write(path: str, text: str) -> None:
    """Put a file in the place of whatever is there, which may be a link."""
    _clear(path)
    with open(path, "w") as file:
        file.write(text)


def link(path: str, target: str) -> None:
    _clear(path)
    os.symlink(target, path)


def _clear(path: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    if os.path.lexists(path):
        os.unlink(path)
