"""Mounting /proc and /sys so that the kernel's settings, which are the machine's, can be read but not changed."""

from __future__ import annotations

import glob
import os
import stat

from ..linux import MS_BIND, MS_RDONLY, MS_REMOUNT, make_read_only, mount

# These settings belong to a container's own namespaces. Docker writes them for `--sysctl` and `--domainname`.
CONTAINERS_OWN_SETTINGS = ("kernel/shm*", "kernel/msg*", "kernel/sem", "kernel/domainname", "fs/mqueue")


def mount_for_host(root: str, is_protected: bool) -> None:
    """If they are protected, only the settings of the host's own network can be written."""
    proc = f"{root}/proc"
    mount("proc", proc, "proc")
    if not is_protected:
        mount("sysfs", f"{root}/sys", "sysfs")
        return
    _protect_all_but_settings(proc)
    mount(f"{proc}/sys/net", f"{proc}/sys/net", flags=MS_BIND)
    make_read_only(f"{proc}/sys")
    # systemd takes a read-only /sys to mean that there are no devices to wait for.
    mount("sysfs", f"{root}/sys", "sysfs", MS_RDONLY)


def mount_for_container(kind: str, target: str, flags: int, options: str | None) -> None:
    """Make a mount of `proc` or `sysfs` that a program on the host has asked for."""
    if kind == "sysfs":
        mount(kind, target, kind, flags | MS_RDONLY, options)
        return
    mount(kind, target, kind, flags, options)
    _protect_all_but_settings(target)
    # The network's settings get no mount of their own, or they would stay writable when Docker protects /proc/sys.
    for folder in glob.glob(f"{glob.escape(target)}/sys/*"):
        if os.path.basename(folder) != "net":
            make_read_only(folder)
    for pattern in CONTAINERS_OWN_SETTINGS:
        for setting in glob.glob(f"{glob.escape(target)}/sys/{pattern}"):
            mount(setting, setting, flags=MS_BIND)
            mount(None, setting, flags=MS_BIND | MS_REMOUNT)


def _protect_all_but_settings(proc: str) -> None:
    """Whatever is not about one process is about the machine, such as `sysrq-trigger`, `irq` and `driver`."""
    for entry in list(os.scandir(proc)):
        if entry.name.isdigit() or entry.name == "sys" or entry.is_symlink():
            continue
        if entry.is_dir() or entry.stat().st_mode & stat.S_IWUSR:
            make_read_only(entry.path)
