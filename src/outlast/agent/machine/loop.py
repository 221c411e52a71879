"""Loop devices. Their nodes are made here, because a container's /dev lacks those that appear after it has started."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import glob
import os
import stat
import struct
import time

MAJOR = 7
CONTROL_DEVICE = os.makedev(10, 237)
LOOP_CTL_GET_FREE = 0x4C82
LOOP_CONFIGURE = 0x4C0A
LOOP_GET_STATUS64 = 0x4C05
LOOP_INFO = struct.Struct("=8xQ216x")  # This is the inode of the file behind a loop device.
LO_FLAGS_AUTOCLEAR = 4
LOOP_CONFIG = struct.Struct("=II52xI240x")  # These are the file, the block size and the flags of `struct loop_config`.
ATTEMPTS = 200


def is_available(node_folder: str) -> bool:
    try:
        _free_device(node_folder)
    except OSError:
        return False
    return True


def attach(image: int, node: str) -> int:
    """Put an open file on a loop device at `node`, and return that opened. It frees itself when nothing uses it."""
    for _ in range(ATTEMPTS):
        device = _open_node(node, stat.S_IFBLK, _free_device(os.path.dirname(node)))
        try:
            fcntl.ioctl(device, LOOP_CONFIGURE, LOOP_CONFIG.pack(image, 0, LO_FLAGS_AUTOCLEAR))
        except OSError as error:
            os.close(device)
            if error.errno != errno.EBUSY:
                raise
            time.sleep(0.003)  # Another process took the free device first.
        else:
            return device
    raise OSError("no loop device came free")


def find(image: int, node: str) -> int | None:
    """If this open file is on a loop device already, make that device's node at `node`, and return it opened."""
    wanted = os.fstat(image)
    name = os.path.basename(os.readlink(os.fsencode(f"/proc/self/fd/{image}")))
    for folder in glob.glob("/sys/block/loop*/loop"):
        with contextlib.suppress(OSError):  # Any device may be freed while we look.
            with open(f"{folder}/backing_file", "rb") as file:
                # Opening the device of another file, even for a moment, could keep that from being freed.
                if os.path.basename(file.read().strip()) != name:
                    continue
            device = _open_node(node, stat.S_IFBLK, _device_number(os.path.dirname(folder)))
            with contextlib.suppress(OSError):
                (inode,) = LOOP_INFO.unpack(fcntl.ioctl(device, LOOP_GET_STATUS64, bytes(LOOP_INFO.size)))
                if inode == wanted.st_ino:
                    return device
            os.close(device)
    return None


def _free_device(node_folder: str) -> int:
    control = _open_node(f"{node_folder}/loop-control", stat.S_IFCHR, CONTROL_DEVICE)
    try:
        number = fcntl.ioctl(control, LOOP_CTL_GET_FREE)
    finally:
        os.close(control)
    return _device_number(f"/sys/block/loop{number}")


def _device_number(folder: str) -> int:
    with open(f"{folder}/dev") as file:
        major, minor = file.read().split(":")
    return os.makedev(int(major), int(minor))


def _open_node(path: str, kind: int, device: int) -> int:
    if os.path.exists(path):
        os.unlink(path)
    os.mknod(path, kind | 0o600, device)
    return os.open(path, os.O_RDWR)
