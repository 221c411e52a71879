"""Reading and changing the host's files."""

from __future__ import annotations

import contextlib
import errno
import fnmatch
import glob
import hashlib
import os
import pwd
import shutil
import stat
from collections.abc import Iterator

from . import linux
from .finder import Finder
from .messages import FileContent, FileKind, FileRecord

TEXT_LIMIT = 64 << 10  # A larger file is compared by its digest, and is not shown in a diff.
CHUNK = 1 << 20
MAX_BEHIND_LINKS = 50_000
KERNEL_FOLDERS = ("/proc", "/sys", "/dev")
FILLER = ".outlast-filler"
SQLITE_HEADER = b"SQLite format 3\0"
KINDS: dict[int, FileKind] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFSOCK: "socket",
}
# One look reads a file once, by its device, inode and time of change. A root with busybox has it under 400 names.
Contents = dict[tuple[int, int, int], FileContent]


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


def scan(roots: list[str], ignore: list[str]) -> dict[str, FileRecord]:
    """Describe every file at or below `roots`. What is behind a symbolic link is listed below the link's own path."""
    found: dict[str, FileRecord] = {}
    contents: Contents = {}
    links: list[str] = []
    for root in roots:
        links += _scan_tree(root, ignore, found, contents)
    covered = [os.path.realpath(root) for root in roots]
    most = len(found) + MAX_BEHIND_LINKS
    while links:
        link = links.pop(0)
        target = os.path.realpath(link)
        if os.path.isdir(target) and _is_worth_following(link, covered, ignore):
            covered.append(target)
            links += _scan_tree(link, ignore, found, contents, most)
    return found


def _is_worth_following(link: str, covered: list[str], ignore: list[str]) -> bool:
    """A folder below a covered one has been seen already, and one above the link would lead round in a loop."""
    target = os.path.realpath(link)
    if is_within(os.path.realpath(os.path.dirname(link)), target):
        return False
    seen = any(is_within(target, folder) for folder in covered)
    in_kernel = any(is_within(target, folder) for folder in KERNEL_FOLDERS)
    return not seen and not in_kernel and not any(fnmatch.fnmatchcase(target, rule) for rule in ignore)


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _scan_tree(
    top: str, ignore: list[str], found: dict[str, FileRecord], contents: Contents, most: int | None = None
) -> list[str]:
    """Add the files at or below `top` to `found`, and return the links among them."""
    links = []
    for path in walk(top, ignore):
        if path in found:
            continue
        if most is not None and len(found) >= most:
            raise OSError(f"more than {MAX_BEHIND_LINKS:,} files are behind links such as {top}; add it to `ignore`")
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            found[path] = _describe(path, follow=path == top and os.path.exists(path), contents=contents)
            if found[path]["kind"] == "link":
                links.append(path)
    return sorted(links)


def _describe(path: str, follow: bool, contents: Contents) -> FileRecord:
    status = os.stat(path, follow_symlinks=follow)
    kind = KINDS.get(stat.S_IFMT(status.st_mode), "special file")
    found: FileRecord = {"kind": kind, "mode": f"{stat.S_IMODE(status.st_mode):04o}"}
    if kind == "link":
        found["target"] = os.readlink(path)
    if kind == "file" or (kind == "link" and _leads_to_a_readable_file(path)):
        real = os.stat(path)
        identity = real.st_dev, real.st_ino, real.st_ctime_ns
        if identity not in contents:
            contents[identity] = _content(path)
        return {**found, **contents[identity]}
    return found


def _content(path: str) -> FileContent:
    with open(path, "rb", buffering=0) as file:
        first = file.read(TEXT_LIMIT + 1)
        digest = hashlib.sha256(first)
        while chunk := file.read(CHUNK):
            digest.update(chunk)
        found: FileContent = {"size": file.tell(), "sha256": digest.hexdigest()}
    if first.startswith(SQLITE_HEADER):
        found["is_database"] = True
    if len(first) <= TEXT_LIMIT:
        found["text"] = first.decode(errors="replace")
    return found


def _leads_to_a_readable_file(link: str) -> bool:
    target = os.path.realpath(link)
    in_kernel = any(is_within(target, folder) for folder in KERNEL_FOLDERS)
    return not in_kernel and os.path.isfile(target) and os.access(target, os.R_OK)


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


def fill(folder: str) -> bool:
    """Use up the free space of the file system that holds `folder`. True if it now refuses a write."""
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
