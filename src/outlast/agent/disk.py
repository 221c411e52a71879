"""A disposable host's disks: sparse ext4 images on loop devices, which can lose their unsynced writes."""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import struct
import subprocess
import time

from . import linux

LOOP_MAJOR = 7
LOOP_CONTROL = os.makedev(10, 237)
LOOP_CTL_GET_FREE, LOOP_CONFIGURE, LO_FLAGS_AUTOCLEAR = 0x4C82, 0x4C0A, 4
BLKFLSBUF, EXT4_IOC_SHUTDOWN = 0x1261, 0x8004587D
# noauto_da_alloc: ext4 otherwise flushes a file that is renamed over another or truncated, hiding a missing fsync.
# commit: the journal is written when something asks for it, not on a timer, so a cut loses the same writes each time.
# nobarrier: the machine keeps its power, so a write that has reached the image is safe.
MOUNT_OPTIONS = "noauto_da_alloc,commit=3600,nobarrier,noinit_itable"
USUAL_RESERVE = 4096
MKFS = "mkfs.ext4 -q -F -m 0 -b 4096 -O sparse_super2,^resize_inode -J size=16"
MKFS_EXTENDED = "nodiscard,lazy_itable_init=1,lazy_journal_init=1,num_backup_sb=0"


class Folder:
    """Storage where no loop device can be had. It lasts across reboots, but cannot lose writes."""

    def __init__(self, path: str) -> None:
        self._path = path
        os.mkdir(path)

    def mount(self, target: str) -> None:
        linux.mount(self._path, target, flags=linux.MS_BIND)

    def sync(self) -> None:
        pass

    def cut(self, flag: int) -> None:
        raise OSError("this host has no loop device, so it cannot lose writes")

    def reserve(self, everything: bool) -> None:
        pass

    def wait_until_unmounted(self) -> None:
        pass


class Disk:
    """The loop device frees itself when this process and every mount of it have gone."""

    def __init__(self, image: str, size: int, node: str) -> None:
        self._image, self._node = image, node
        self._mounted = -1
        with open(image, "w+b") as file:
            file.truncate(size)
            self._device = _attach(file.fileno(), node)
        argv = [*MKFS.split(), "-E", MKFS_EXTENDED, image]
        self._mkfs = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def wait_until_formatted(self) -> None:
        said = self._mkfs.communicate()[1]
        if self._mkfs.returncode:
            raise RuntimeError(f"mkfs.ext4 failed: {said.strip()}")
        os.unlink(self._image)  # the device keeps it, and nothing is left to remove after a kill

    def mount(self, target: str) -> None:
        fcntl.ioctl(self._device, BLKFLSBUF)
        linux.mount(self._node, target, "ext4", linux.MS_NOATIME, MOUNT_OPTIONS)
        self._mounted = os.open(target, os.O_RDONLY | os.O_DIRECTORY)

    def sync(self) -> None:
        linux.call("syncfs", self._mounted)

    def cut(self, flag: int) -> None:
        """Stop the file system dead. Sent to any other ext4, the machine's own included, this would take it down."""
        device = os.fstat(self._mounted).st_dev
        if device != os.fstat(self._device).st_rdev or os.major(device) != LOOP_MAJOR:
            raise OSError("refusing to cut a file system that is not on this host's loop device")
        fcntl.ioctl(self._mounted, EXT4_IOC_SHUTDOWN, struct.pack("I", flag))

    def reserve(self, everything: bool) -> None:
        """Keep all blocks from writers, or none. On a full disk, a block that a truncation frees would be reused."""
        device = os.fstat(self._device).st_rdev
        name = os.path.basename(os.readlink(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"))
        with open(f"/sys/fs/ext4/{name}/reserved_clusters", "w") as setting:
            setting.write(str(os.fstatvfs(self._mounted).f_blocks if everything else USUAL_RESERVE))

    def wait_until_unmounted(self) -> None:
        deadline = time.monotonic() + 30
        while True:
            try:
                return os.close(os.open(self._node, os.O_RDONLY | os.O_EXCL))
            except OSError as error:
                if error.errno != errno.EBUSY or time.monotonic() > deadline:
                    raise
            time.sleep(0.003)


def loop_devices_work(nodes: str) -> bool:
    try:
        _free_number(nodes)
    except OSError:
        return False
    return True


def _free_number(nodes: str) -> int:
    control = _open_node(f"{nodes}/loop-control", stat.S_IFCHR, LOOP_CONTROL)
    try:
        return fcntl.ioctl(control, LOOP_CTL_GET_FREE)
    finally:
        os.close(control)


def _attach(image: int, node: str) -> int:
    configuration = struct.pack("=II52xI240x", image, 0, LO_FLAGS_AUTOCLEAR)
    for _ in range(200):  # another process may take the free device first
        with open(f"/sys/block/loop{_free_number(os.path.dirname(node))}/dev") as numbers:
            device = _open_node(node, stat.S_IFBLK, os.makedev(*map(int, numbers.read().split(":"))))
        try:
            fcntl.ioctl(device, LOOP_CONFIGURE, configuration)
            return device
        except OSError as error:
            os.close(device)
            if error.errno != errno.EBUSY:
                raise
        time.sleep(0.003)
    raise OSError("no loop device came free")


def _open_node(path: str, kind: int, device: int) -> int:
    if os.path.exists(path):
        os.unlink(path)
    os.mknod(path, kind | 0o600, device)
    return os.open(path, os.O_RDWR)
