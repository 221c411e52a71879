"""Loop devices. Their nodes are made here, because a container's /dev lacks those that appear after it has started."""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import struct
import time

MAJOR = 7
CONTROL_DEVICE = os.makedev(10, 237)
LOOP_CTL_GET_FREE = 0x4C82
LOOP_CONFIGURE = 0x4C0A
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


def _free_device(node_folder: str) -> int:
    control = _open_node(f"{node_folder}/loop-control", stat.S_IFCHR, CONTROL_DEVICE)
    try:
        number = fcntl.ioctl(control, LOOP_CTL_GET_FREE)
    finally:
        os.close(control)
    with open(f"/sys/block/loop{number}/dev") as file:
        major, minor = file.read().split(":")
    return os.makedev(int(major), int(minor))


def _open_node(path: str, kind: int, device: int) -> int:
    if os.path.exists(path):
        os.unlink(path)
    os.mknod(path, kind | 0o600, device)
    return os.open(path, os.O_RDWR)
