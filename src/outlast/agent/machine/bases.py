"""The store of a run's bases. A base is the disks of a host that has been set up and shut down.

The store is a file system in one file that has no name, so it goes when the last process that uses it does. Each keeper
mounts it from the same loop device. On XFS a copy of a disk shares the original's blocks, and so takes no time.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import subprocess
import time

from .. import linux
from . import loop
from .disks import MAKING_LIMIT_S, MKFS, MKFS_EXTENDED, Disks
from .settings import Settings

FOLDER = "bases"  # This is where the store is mounted, below the keeper's stage.
SIZE = 512 << 30
MKFS_BY_KIND = {"xfs": "mkfs.xfs -q -K -m reflink=1 -l size=64m", "ext4": f"{MKFS} -E {MKFS_EXTENDED}"}


def mount_store(store_file: int, stage: str) -> None:
    """Mount the store, after formatting it if it is new."""
    kind = "xfs" if shutil.which("mkfs.xfs") else "ext4"
    node, folder = f"{stage}/bases.dev", f"{stage}/{FOLDER}"
    os.mkdir(folder)
    _lock(store_file)
    try:
        is_new = os.fstat(store_file).st_size == 0
        if is_new:
            os.ftruncate(store_file, SIZE)
        device = loop.find(store_file, node) or loop.attach(store_file, node)
        if is_new:
            _format(kind, node, store_file)
        # With `discard`, the machine gets back the room that a scenario's disks took.
        linux.mount(node, folder, kind, linux.MS_NOATIME, "discard")
        os.close(device)
    finally:
        fcntl.flock(store_file, fcntl.LOCK_UN)


def new_disks(stage: str, settings: Settings) -> Disks:
    """Make copies of a base's disks, or empty disks that are to become the base."""
    folder = f"{stage}/{FOLDER}/{settings.name}"
    os.mkdir(folder)
    if settings.makes_base:
        return Disks.make(folder, stage, settings, keep_images=True)
    disks = Disks.make(folder, stage, settings, originals=f"{stage}/{FOLDER}/{settings.base}")
    os.rmdir(folder)
    return disks


def keep(stage: str, settings: Settings) -> None:
    """Turn the disks of this host, which is off, into its base."""
    store = f"{stage}/{FOLDER}"
    os.rename(f"{store}/{settings.name}", f"{store}/{settings.base}")
    # Otherwise the next host to start or end would be kept waiting while all of it is written out.
    descriptor = os.open(store, os.O_RDONLY | os.O_DIRECTORY)
    linux.call("syncfs", descriptor)
    os.close(descriptor)


def _lock(store_file: int) -> None:
    deadline = time.monotonic() + MAKING_LIMIT_S
    while True:
        try:
            fcntl.flock(store_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise OSError(f"another host has held the store of bases for {MAKING_LIMIT_S}s") from None
            time.sleep(0.003)


def _format(kind: str, node: str, store_file: int) -> None:
    done = subprocess.run([*MKFS_BY_KIND[kind].split(), node], capture_output=True, text=True, timeout=MAKING_LIMIT_S)
    if done.returncode:
        os.ftruncate(store_file, 0)
        raise OSError(f"mkfs.{kind} failed: {done.stderr.strip()}")
