"""Assembling a disposable host's root: the machine's files below, the host's own writes above."""

from __future__ import annotations

import contextlib
import fcntl
import os
import socket
import stat
import struct

from . import engine, linux
from .disk import Disk, Folder
from .linux import MS_BIND, MS_RDONLY, MS_REC, MS_REMOUNT, mount

HOSTNAME = "outlast"
WORK = "/outlast"
HOME = "/outlast/home"
ENGINE_LINK = "/run/outlast"
FRESH = ("/tmp", "/run", "/dev/shm")
DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}
DEVICE_LINKS = {"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
ETC = {
    "hostname": f"{HOSTNAME}\n",
    "hosts": f"127.0.0.1 localhost {HOSTNAME}\n::1 localhost\n",
    "resolv.conf": "nameserver 127.0.0.1\n",
}
SIOCSIFFLAGS, IFF_UP_LOOPBACK_RUNNING = 0x8914, 0x49


def enter(stage: str, system: Disk | Folder, home: Disk | Folder, engine_link: str, shared: list[str]) -> None:
    """Build the root under `stage` and move into it. The caller is PID 1 of new namespaces."""
    root, disk = f"{stage}/root", f"{stage}/system"
    system.mount(_made(disk))
    first_boot = not os.path.exists(f"{disk}/upper")
    layers = f"lowerdir=/,upperdir={_made(disk + '/upper')},workdir={_made(disk + '/overlay')}"
    mount("overlay", _made(root), "overlay", options=layers)
    _kernel_interfaces(root)
    for folder in FRESH:
        mount("tmpfs", _made(root + folder), "tmpfs", options="mode=755" if folder == "/run" else "mode=1777")
    for path in _to_reveal(shared):
        _bind(path, root + path, read_only=True)
    _bind(_made(f"{disk}/docker"), root + engine.DATA)
    _bind(_made(f"{disk}/containerd"), f"{root}/var/lib/containerd")
    _bind(_made(f"{disk}/work"), root + WORK)
    _bind(engine_link, root + ENGINE_LINK)
    home.mount(_made(root + HOME))
    if first_boot:
        _first_boot(root)
    _new_identity(root)
    os.chdir(root)
    linux.call("pivot_root", ".", ".")
    linux.call("umount2", ".", linux.MNT_DETACH)
    os.chdir("/")
    mount(None, "/", flags=MS_REC | linux.MS_SHARED)  # as systemd leaves it; the peers are this host's alone


def _kernel_interfaces(root: str) -> None:
    mount("proc", f"{root}/proc", "proc")
    _bind(f"{root}/proc/sys/net", f"{root}/proc/sys/net")
    mount(f"{root}/proc/sys", f"{root}/proc/sys", flags=MS_BIND | MS_REC)
    mount(None, f"{root}/proc/sys", flags=MS_BIND | MS_REMOUNT | MS_RDONLY)
    if os.path.exists(f"{root}/proc/sysrq-trigger"):
        _bind(f"{root}/proc/sysrq-trigger", f"{root}/proc/sysrq-trigger", read_only=True)
    mount("sysfs", f"{root}/sys", "sysfs")
    mount("/sys/fs/cgroup", f"{root}/sys/fs/cgroup", flags=MS_BIND | MS_REC)
    mount("tmpfs", f"{root}/dev", "tmpfs", options="mode=755")
    for name, number in DEVICES.items():
        os.mknod(f"{root}/dev/{name}", stat.S_IFCHR, os.makedev(*number))
        os.chmod(f"{root}/dev/{name}", 0o666)
    for name, target in DEVICE_LINKS.items():
        os.symlink(target, f"{root}/dev/{name}")
    mount("devpts", _made(f"{root}/dev/pts"), "devpts", options="newinstance,ptmxmode=0666")


def _to_reveal(shared: list[str]) -> list[str]:
    """What to bind read-only so that the shared paths show: an overlay has no submounts, and /tmp is new."""
    submounts = [point for point in linux.mounts() if point != "/" and point not in ("/dev", *FRESH)]
    found = set()
    for path in filter(os.path.exists, shared):
        found |= {point for point in submounts if f"{path}/".startswith(f"{point}/")}
        for fresh in FRESH:
            if path == fresh:
                found |= {entry.path for entry in os.scandir(fresh) if entry.is_file() or entry.is_dir()}
            elif path.startswith(f"{fresh}/"):
                found.add(os.path.join(fresh, path[len(fresh) + 1 :].split("/")[0]))
    return sorted(found)


def protect(paths: list[str]) -> None:
    """Make the suite read-only. Call it inside the new root."""
    for path in paths:
        if os.path.isdir(path) and path.count("/") > 1 and not os.statvfs(path).f_flag & os.ST_RDONLY:
            mount(path, path, flags=MS_BIND | MS_REC)
            mount(None, path, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def _first_boot(root: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.rmdir(f"{root}{HOME}/lost+found")
    for name, text in ETC.items():
        with contextlib.suppress(FileNotFoundError):
            os.unlink(f"{root}/etc/{name}")
        with open(f"{root}/etc/{name}", "w") as file:
            file.write(text)


def _new_identity(root: str) -> None:
    with open("/proc/sys/kernel/random/uuid") as fresh, open(f"{root}/run/boot_id", "w") as file:
        file.write(fresh.read())
    _bind(f"{root}/run/boot_id", f"{root}/proc/sys/kernel/random/boot_id", read_only=True)
    socket.sethostname(HOSTNAME)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP_LOOPBACK_RUNNING))


def _bind(source: str, target: str, read_only: bool = False) -> None:
    if os.path.isdir(source):
        _made(target)
    elif not os.path.exists(target):
        os.mknod(target)
    mount(source, target, flags=MS_BIND)
    if read_only:
        mount(None, target, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def _made(folder: str) -> str:
    os.makedirs(folder, exist_ok=True)
    return folder
