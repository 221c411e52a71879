"""Assembling a disposable host's root: the machine's files below, the host's own writes above."""

from __future__ import annotations

import contextlib
import fcntl
import os
import socket
import stat
import struct

from .. import linux
from ..files import is_within
from ..linux import MS_BIND, MS_RDONLY, MS_REC, MS_REMOUNT, bind, folder, mount
from . import account, device_filter, engine, kernel_files, shown
from .cgroups import HostCgroup
from .disks import Disks
from .reads import Reads
from .settings import Boot, Settings

HOSTNAME = "outlast"
WORK = "/outlast"
HOME = "/outlast/home"
ENGINE_LINK = "/run/outlast"
CONTAINER_STORES = ("docker", "containerd", "containers")  # The host has its own of these, under /var/lib.
MACHINES_VAR_LIB = "var-lib"  # This is below the stage.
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
    mount("tmpfs", folder(f"{stage}/tmp"), "tmpfs", options="mode=1777")


def enter(
    stage: str, disks: Disks, cgroup: HostCgroup, engine_link: str, settings: Settings, reads: Reads | None
) -> None:
    """Build the root under `stage` and move into it. The caller is PID 1 of new namespaces."""
    root = folder(f"{stage}/root")
    system = folder(f"{stage}/system")
    disks.system.mount(system)
    is_first_boot = not os.path.exists(f"{system}/upper")
    upper, overlay_work = folder(f"{system}/upper"), folder(f"{system}/overlay")
    shown.hide_homes(upper, settings.homes)
    mount("overlay", root, "overlay", options=f"lowerdir=/,upperdir={upper},workdir={overlay_work}")

    kernel_files.mount_for_host(root, is_protected=settings.kernel != "own")
    cgroup.mount(root)
    _make_devices(root, has_every_device=settings.kernel == "own")
    bind(f"{stage}/tmp", f"{root}/tmp")
    mount("tmpfs", f"{root}/run", "tmpfs", options="mode=755")
    mount("tmpfs", folder(f"{root}/dev/shm"), "tmpfs", options="mode=1777")
    system_mounts = shown.reveal_var(root, stage, system, settings.homes)
    _put_var_lib_on_disk(root, system, stage)
    revealed = shown.reveal(root, stage, system, settings, system_mounts)
    if settings.modules:
        bind(settings.modules, f"{root}/lib/modules/{os.uname().release}")
    if reads:
        mounts = {path: root + path for path in ("/", *system_mounts, *revealed) if not os.path.islink(path)}
        reads.watch(mounts | {"/var/lib": f"{stage}/{MACHINES_VAR_LIB}"})
    os.chmod(folder(f"{root}/run/lock"), 0o1777)  # /var/lock is a link to this.
    engine_disk = folder(f"{stage}/engine")
    disks.engine.mount(engine_disk)
    bind(folder(f"{engine_disk}/docker"), root + engine.DATA)
    bind(folder(f"{engine_disk}/containerd"), root + engine.CONTAINERD_DATA)
    # Outlast's own files go there too, where they neither need room on a full disk nor sync the tool's writes.
    bind(folder(f"{engine_disk}/work"), root + WORK)
    bind(folder(f"{system}/mounts"), f"{root}{WORK}/mounts")
    bind(engine_link, root + ENGINE_LINK)
    disks.home.mount(folder(root + HOME))
    if disks.witness:
        disks.witness.mount(folder(f"{stage}/witness"))  # No path leads there from inside the host.

    if is_first_boot:
        with contextlib.suppress(FileNotFoundError):
            os.rmdir(f"{root}{HOME}/lost+found")
    _new_identity(root)
    _switch_root(root)
    _settle_access(revealed, settings)


def _switch_root(root: str) -> None:
    os.chdir(root)
    linux.call("pivot_root", ".", ".")
    linux.call("umount2", ".", linux.MNT_DETACH)
    os.chdir("/")
    # systemd leaves the mounts shared, and so do we. They are shared only within this host.
    mount(None, "/", flags=MS_REC | linux.MS_SHARED)


def _put_var_lib_on_disk(root: str, system: str, stage: str) -> None:
    """An overlay cannot be stored on an overlay, and a tool such as Podman stores some under /var/lib.

    So that folder is on the disk itself, and what the machine has in it is mounted there one by one.
    """
    machines = folder(f"{stage}/{MACHINES_VAR_LIB}")
    mount(f"{root}/var/lib", machines, flags=MS_BIND)
    bind(folder(f"{system}/var-lib"), f"{root}/var/lib")
    for entry in os.scandir(machines):
        target = f"{root}/var/lib/{entry.name}"
        if entry.name in CONTAINER_STORES:
            continue  # It may be a link to another disk, which the host must not follow either.
        if entry.is_symlink():
            with contextlib.suppress(FileExistsError):
                os.symlink(os.readlink(entry.path), target)
        else:
            bind(entry.path, target)


def _make_devices(root: str, has_every_device: bool) -> None:
    if has_every_device:
        mount("devtmpfs", f"{root}/dev", "devtmpfs")
    else:
        mount("tmpfs", f"{root}/dev", "tmpfs", options="mode=755")
        for name, (major, minor) in device_filter.BASIC.items():
            os.mknod(f"{root}/dev/{name}", stat.S_IFCHR, os.makedev(major, minor))
            os.chmod(f"{root}/dev/{name}", 0o666)
    for name, target in DEVICE_LINKS.items():
        if not os.path.lexists(f"{root}/dev/{name}"):
            os.symlink(target, f"{root}/dev/{name}")
    mount("devpts", folder(f"{root}/dev/pts"), "devpts", options="newinstance,ptmxmode=0666,gid=5,mode=620")


def _settle_access(revealed: list[str], settings: Settings) -> None:
    """Call this inside the new root, where not even an absolute link leads to one of the machine's own files."""
    if settings.user:
        for path in settings.shared:
            account.open_the_way(path)
    # A write below /tmp would outlast the boot. A suite as high up as /tmp itself has to stay writable.
    temporary = [path for path in revealed if any(is_within(path, top) for top in shown.FRESH)]
    for path in temporary:
        mount(None, path, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)
    for path in settings.suite:
        if os.path.isdir(path) and path.count("/") > 1 and not os.statvfs(path).f_flag & os.ST_RDONLY:
            linux.make_read_only(path)


def _new_identity(root: str) -> None:
    """Give this boot an id and a name of its own, and bring its loopback interface up."""
    with open("/proc/sys/kernel/random/uuid") as fresh, open(f"{root}/run/boot_id", "w") as file:
        file.write(fresh.read())
    bind(f"{root}/run/boot_id", f"{root}/proc/sys/kernel/random/boot_id", read_only=True)
    socket.sethostname(HOSTNAME)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP_LOOPBACK_RUNNING))
