"""Looking for bytes in a file and in whatever it packs."""

from __future__ import annotations

import bz2
import gzip
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from .finder import Finder

CHUNK = 1 << 20
DEEPEST = 6
COMPRESSED: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


def search(place: str, file: IO[bytes], finder: Finder, depth: int = 0) -> Iterator[tuple[str, int]]:
    """Yield each place that holds a needle, with the needle's index. An archive is opened only if it holds none."""
    if depth > DEEPEST:
        raise OSError(f"{place}: archives nested more than {DEEPEST} deep")
    window = b""
    seen: set[int] = set()
    while chunk := file.read(CHUNK):
        window = window[-finder.reach :] + chunk
        seen |= finder.find(window)
    if seen:
        yield from ((place, index) for index in sorted(seen))
        return
    try:
        for name, member in _members(file):
            with tempfile.SpooledTemporaryFile(8 * CHUNK) as copy:
                shutil.copyfileobj(member, copy)
                copy.seek(0)
                yield from search(place + name, copy, finder, depth + 1)
    except (EOFError, RuntimeError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise OSError(f"{place}: cannot look inside this archive: {error}") from error


def _members(file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    file.seek(0)
    start = file.read(512)
    file.seek(0)
    for magic, unpack in COMPRESSED.items():
        if start.startswith(magic):
            yield "", unpack(file)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(file) as packed:
            yield from ((f"!{name}", packed.open(name)) for name in packed.namelist())
    if start[257:262] == b"ustar":
        with tarfile.open(fileobj=file) as tar:
            for member in tar:
                if member.isfile() and (content := tar.extractfile(member)):
                    yield f"!{member.name}", content
