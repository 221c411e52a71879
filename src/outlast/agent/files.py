"""Reading and changing the host's files."""

from __future__ import annotations

import contextlib
import errno
import fnmatch
import glob
import os
import pwd
import shutil
import stat
from collections.abc import Iterator

from . import linux
from .finder import Finder

KERNEL_FOLDERS = ("/proc", "/sys", "/dev")
FILLER = ".outlast-filler"


def read(path: str, limit: int) -> bytes | None:
    """The file's bytes, or None if it is not there."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            raise OSError(errno.EISDIR, "not a regular file", path)
        with open(descriptor, "rb", closefd=False) as file:
            data = file.read(limit + 1)
    finally:
        os.close(descriptor)
    if len(data) > limit:
        raise OSError(errno.EFBIG, f"larger than the limit of {limit >> 20} MiB", path)
    return data


def write(path: str, data: bytes = b"", mode: int | None = None, append: bool = False, durable: bool = True) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "ab" if append else "wb") as file:
        file.write(data)
        if mode is not None:
            os.fchmod(file.fileno(), mode)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def remove(path: str, durable: bool = False) -> bool:
    """Remove a file or a tree. False if it was not there."""
    if not os.path.lexists(path):
        return False
    if os.path.isdir(path) and not os.path.islink(path):
        for folder in walk(path, []):
            if os.path.isdir(folder) and not os.path.islink(folder) and not os.access(folder, os.R_OK | os.W_OK):
                os.chmod(folder, 0o700)
        shutil.rmtree(path)
    else:
        os.unlink(path)
    if durable:
        parent = os.open(os.path.dirname(path), os.O_RDONLY)
        os.fsync(parent)
        os.close(parent)
    return True


def link(path: str, target: str) -> None:
    """Make `path` a symbolic link in one step, whatever it was."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.symlink(target, path + ".new")
    os.replace(path + ".new", path)


def walk(root: str, ignore: list[str]) -> Iterator[str]:
    """`root` and everything below it. Links are followed only at the root."""
    waiting = [root]
    while waiting:
        path = waiting.pop()
        if path.endswith(FILLER) or any(fnmatch.fnmatchcase(path, pattern) for pattern in ignore):
            continue
        yield path
        if path == root or not os.path.islink(path):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                waiting += (os.path.join(path, name) for name in os.listdir(path))


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def disk_of(path: str) -> tuple[int, str]:
    """The device that holds this path, or would if it existed, and a folder on it, outside the path if there is one."""
    existing = os.path.realpath(path)
    while not os.path.isdir(existing):
        existing = os.path.dirname(existing)
    device = os.stat(existing).st_dev
    above = os.path.dirname(existing)
    if existing == os.path.realpath(path) and os.stat(above).st_dev == device and os.access(above, os.W_OK):
        return device, above
    return device, existing


def owner(path: str) -> str:
    uid = os.stat(path).st_uid
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def fill(folder: str, leave: int = 0) -> bool:
    """Use up all but `leave` bytes of the file system that holds `folder`. True if it has refused a write."""
    is_full = _fill(folder)
    if leave and os.path.exists(path := os.path.join(folder, FILLER)):
        with open(path, "r+b", buffering=0) as filler:
            os.fsync(filler.fileno())
            filler.truncate(max(os.fstat(filler.fileno()).st_size - leave, 0))
            os.fsync(filler.fileno())
    return is_full


def _fill(folder: str) -> bool:
    try:
        filler = open(os.path.join(folder, FILLER), "ab", buffering=0)  # noqa: SIM115
    except OSError as error:
        if error.errno == errno.ENOSPC:
            return True  # It has been filled through another folder.
        raise
    with filler as file:
        # Blocks that a deletion freed are not offered again until the journal is committed.
        os.fsync(file.fileno())
        step = 1 << 34
        while step >= 1024:
            try:
                os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, step)
            except OSError as error:
                if error.errno not in (errno.ENOSPC, errno.EFBIG):
                    raise
                step //= 4
        try:
            for _ in range(4096):
                file.write(bytes(4096))
        except OSError as error:
            return error.errno == errno.ENOSPC
    return False


def search(roots: list[str], ignore: list[str], finder: Finder) -> list[tuple[str, int]]:
    """Where each needle occurs, as (place, index of the needle). Looks inside archives, but not into other mounts."""
    from . import archives  # Its imports are slow, and most scenarios never need it.

    found = []
    for root in roots:
        mounted = [glob.escape(point) for point in linux.mounts() if point.startswith(f"{root}/")]
        for path in walk(root, [*ignore, *mounted]):
            if os.path.isfile(path) and (path == root or not os.path.islink(path)):
                with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
                    found += list(archives.search(path, file, finder))
    return found
