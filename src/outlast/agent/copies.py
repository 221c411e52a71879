"""Syncing, copying and putting back the files that match some globs."""

from __future__ import annotations

import fnmatch
import glob
import io
import os
import tarfile

from . import files

LARGEST_COPY = 48 << 20
LARGEST_FILE = 256 << 20  # A database makes room for its log beforehand, and that packs well.


def sync(globs: list[str]) -> None:
    for path in filter(os.path.isfile, _matching(globs)):
        with open(path, "rb") as file:
            os.fsync(file.fileno())


def pack(globs: list[str]) -> bytes:
    """Return a tar archive of the files, and of all that is in the folders."""
    copy = io.BytesIO()

    def within_the_limit(member: tarfile.TarInfo) -> tarfile.TarInfo:
        if copy.tell() > LARGEST_COPY or member.size > LARGEST_FILE:
            raise OSError("the files are too large to copy")
        return member

    with tarfile.open(fileobj=copy, mode="w:gz", compresslevel=1) as archive:
        for path in _matching(globs):
            archive.add(path, filter=within_the_limit)
    return copy.getvalue()


def put_back(globs: list[str], data: bytes) -> None:
    """Make what matches as it is in the archive, which `pack` has made of these files or of more."""
    for path in _matching(globs):
        files.remove(path)
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        archive.extraction_filter = lambda member, _: member
        wanted = [member for member in archive if any(_is_within(f"/{member.name}", each) for each in globs)]
        archive.extractall("/", wanted, numeric_owner=True)


def _matching(globs: list[str]) -> list[str]:
    return sorted({path for each in globs for path in glob.glob(each, include_hidden=True)})


def _is_within(path: str, pattern: str) -> bool:
    top = "/".join(path.split("/")[: pattern.count("/") + 1])
    return fnmatch.fnmatchcase(top, pattern)
