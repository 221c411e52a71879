"""Assembling a disposable host's root: the machine's files below, the host's own writes above."""

from __future__ import annotations

import contextlib
import fcntl
import os
import socket
import stat
import struct

from .. import linux
from ..linux import MS_BIND, MS_RDONLY, MS_REC, MS_REMOUNT, mount
from . import account, engine
from .cgroups import HostCgroup
from .disks import Disks
from .settings import Boot, Settings

HOSTNAME = "outlast"
WORK = "/outlast"
HOME = "/outlast/home"
ENGINE_LINK = "/run/outlast"
FRESH = ("/tmp", "/run", "/dev/shm")  # These are in memory, so each boot finds them empty.
CONTAINER_STORES = ("docker", "containerd", "containers")  # The host has its own of these, under /var/lib.
DEVICES = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}
DEVICE_LINKS = {"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2"}
SIOCSIFFLAGS = 0x8914
IFF_UP_LOOPBACK_RUNNING = 0x49


def is_in_home(path: str) -> bool:
    return path.startswith(f"{HOME}/")


def renew_tmp(stage: str, boot: Boot) -> None:
    """The keeper holds the host's /tmp, so that a boot can keep it."""
    if not boot.is_first and "/tmp" in boot.keep:
        return
    if not boot.is_first:
        linux.call("umount2", f"{stage}/tmp", linux.MNT_DETACH)
    mount("tmpfs", _folder(f"{stage}/tmp"), "tmpfs", options="mode=1777")


def enter(stage: str, disks: Disks, cgroup: HostCgroup, engine_link: str, settings: Settings) -> None:
    """Build the root under `stage` and move into it. The caller is PID 1 of new namespaces."""
    root = _folder(f"{stage}/root")
    system = _folder(f"{stage}/system")
    disks.system.mount(system)
    is_first_boot = not os.path.exists(f"{system}/upper")
    upper, overlay_work = _folder(f"{system}/upper"), _folder(f"{system}/overlay")
    mount("overlay", root, "overlay", options=f"lowerdir=/,upperdir={upper},workdir={overlay_work}")

    _mount_kernel_interfaces(root, settings.systemd)
    cgroup.mount(root)
    _make_devices(root)
    _bind(f"{stage}/tmp", f"{root}/tmp")
    mount("tmpfs", f"{root}/run", "tmpfs", options="mode=755")
    mount("tmpfs", _folder(f"{root}/dev/shm"), "tmpfs", options="mode=1777")
    _put_var_lib_on_disk(root, system, stage)
    _reveal(root, stage, settings)
    os.chmod(_folder(f"{root}/run/lock"), 0o1777)  # /var/lock is a link to this.
    engine_disk = _folder(f"{stage}/engine")
    disks.engine.mount(engine_disk)
    _bind(_folder(f"{engine_disk}/docker"), root + engine.DATA)
    _bind(_folder(f"{engine_disk}/containerd"), f"{root}/var/lib/containerd")
    # Outlast's own files go there too, where they neither need room on a full disk nor sync the tool's writes.
    _bind(_folder(f"{engine_disk}/work"), root + WORK)
    _bind(_folder(f"{system}/mounts"), f"{root}{WORK}/mounts")
    _bind(engine_link, root + ENGINE_LINK)
    disks.home.mount(_folder(root + HOME))

    if is_first_boot:
        with contextlib.suppress(FileNotFoundError):
            os.rmdir(f"{root}{HOME}/lost+found")
    _new_identity(root)
    _switch_root(root)


def _switch_root(root: str) -> None:
    os.chdir(root)
    linux.call("pivot_root", ".", ".")
    linux.call("umount2", ".", linux.MNT_DETACH)
    os.chdir("/")
    # systemd leaves the mounts shared, and so do we. They are shared only within this host.
    mount(None, "/", flags=MS_REC | linux.MS_SHARED)


def _mount_kernel_interfaces(root: str, for_systemd: bool) -> None:
    """The kernel's settings are the machine's, so they are read-only, apart from those of the host's own network."""
    mount("proc", f"{root}/proc", "proc")
    _bind(f"{root}/proc/sys/net", f"{root}/proc/sys/net")
    _make_read_only(f"{root}/proc/sys")
    if os.path.exists(f"{root}/proc/sysrq-trigger"):
        _make_read_only(f"{root}/proc/sysrq-trigger")
    mount("sysfs", f"{root}/sys", "sysfs")
    if for_systemd:
        # systemd takes a read-only /sys to mean that there are no devices to wait for. `fill` needs the part for ext4.
        if os.path.isdir(f"{root}/sys/fs/ext4"):
            _bind(f"{root}/sys/fs/ext4", f"{root}/sys/fs/ext4")
        mount(None, f"{root}/sys", flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def _put_var_lib_on_disk(root: str, system: str, stage: str) -> None:
    """An overlay cannot be stored on an overlay, and a tool such as Podman stores some under /var/lib.

    So that folder is on the disk itself, and what the machine has in it is mounted there one by one.
    """
    machines = _folder(f"{stage}/var-lib")
    mount(f"{root}/var/lib", machines, flags=MS_BIND)
    _bind(_folder(f"{system}/var-lib"), f"{root}/var/lib")
    for entry in os.scandir(machines):
        target = f"{root}/var/lib/{entry.name}"
        if entry.is_symlink():
            with contextlib.suppress(FileExistsError):
                os.symlink(os.readlink(entry.path), target)
        elif entry.name not in CONTAINER_STORES:
            _bind(entry.path, target)


def _reveal(root: str, stage: str, settings: Settings) -> None:
    """Show the shared paths that the overlay lacks. An account must also be let through every folder on the way."""
    revealed = _to_reveal(settings.shared)
    for number, path in enumerate(revealed):
        if settings.user and os.path.isdir(path):
            # Permissions can be changed in an overlay, without touching the machine's.
            upper, work = (_folder(f"{stage}/revealed/{number}/{name}") for name in ("upper", "work"))
            lower = _folder(f"{stage}/revealed/{number}/lower")
            _bind(path, lower)
            mount(
                "overlay", _folder(root + path), "overlay", options=f"lowerdir={lower},upperdir={upper},workdir={work}"
            )
        else:
            _bind(path, root + path, read_only=True)
    if settings.user:
        for path in settings.shared:
            account.open_the_way(root, path)
    for path in revealed:
        mount(None, root + path, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def _make_devices(root: str) -> None:
    mount("tmpfs", f"{root}/dev", "tmpfs", options="mode=755")
    for name, (major, minor) in DEVICES.items():
        os.mknod(f"{root}/dev/{name}", stat.S_IFCHR, os.makedev(major, minor))
        os.chmod(f"{root}/dev/{name}", 0o666)
    for name, target in DEVICE_LINKS.items():
        os.symlink(target, f"{root}/dev/{name}")
    mount("devpts", _folder(f"{root}/dev/pts"), "devpts", options="newinstance,ptmxmode=0666,gid=5,mode=620")


def _to_reveal(shared: list[str]) -> list[str]:
    """What to bind read-only so that the shared paths show. An overlay has no submounts, and /tmp is new."""
    submounts = [point for point in linux.mounts() if point not in ("/", "/dev", *FRESH)]
    found = set()
    for path in filter(os.path.exists, shared):
        found |= {point for point in submounts if f"{path}/".startswith(f"{point}/")}
        for fresh in FRESH:
            if path == fresh:
                found |= {entry.path for entry in os.scandir(fresh) if entry.is_file() or entry.is_dir()}
            elif path.startswith(f"{fresh}/"):
                first_name, _, _ = path.removeprefix(f"{fresh}/").partition("/")
                found.add(f"{fresh}/{first_name}")
    return sorted(found)


def protect(suite: list[str]) -> None:
    """Make the suite's folders read-only, unless one is as high up as /tmp. Call this inside the new root."""
    for path in suite:
        if os.path.isdir(path) and path.count("/") > 1 and not os.statvfs(path).f_flag & os.ST_RDONLY:
            _make_read_only(path)


def _make_read_only(path: str) -> None:
    """What is mounted below the path stays as it is."""
    mount(path, path, flags=MS_BIND | MS_REC)
    mount(None, path, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def _new_identity(root: str) -> None:
    """Give this boot an id and a name of its own, and bring its loopback interface up."""
    with open("/proc/sys/kernel/random/uuid") as fresh, open(f"{root}/run/boot_id", "w") as file:
        file.write(fresh.read())
    _bind(f"{root}/run/boot_id", f"{root}/proc/sys/kernel/random/boot_id", read_only=True)
    socket.sethostname(HOSTNAME)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP_LOOPBACK_RUNNING))


def _bind(source: str, target: str, read_only: bool = False) -> None:
    if os.path.isdir(source):
        _folder(target)
    elif not os.path.exists(target):
        os.mknod(target)
    mount(source, target, flags=MS_BIND)
    if read_only:
        mount(None, target, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def _folder(folder: str) -> str:
    """Make the folder if it is not there, and return its path."""
    os.makedirs(folder, exist_ok=True)
    return folder
