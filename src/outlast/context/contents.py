"""Turning what a file holds into the text of a fact."""

from __future__ import annotations

import bz2
import contextlib
import functools
import gzip
import hashlib
import io
import lzma
import secrets
import time
import zlib
from collections.abc import Callable
from typing import IO, Literal

from outlast.hosts.protocol import Host
from outlast.judge import words
from outlast.model.facts import NAME
from outlast.model.files import FileInfo

# Workers are forked, so they share this. It is never written down, and so no token gives its word away.
SALT = secrets.token_hex(16)
NOT_THE_NAME = "ÑAME"  # A text may really have the word that stands for the instance, as HOSTNAME does.
LARGEST_UNPACKED = 1 << 20
LARGEST_PREFIX = 64 << 20  # Of a larger file, it is not found out whether it has only grown.
# Each is how a packed file's text starts, with the function that opens it.
PACKINGS: dict[str, Callable[[io.BytesIO], IO[bytes] | io.BufferedIOBase]] = {
    "\x1f\ufffd\x08": lambda data: gzip.GzipFile(fileobj=data),
    "\ufffd7zXZ": lzma.LZMAFile,
    "BZh": bz2.BZ2File,
}

Content = tuple[str, Literal["text", "rows", "bytes"]]


def token_of(word: str) -> str:
    return words.token_of(word, SALT)


class Contents:
    """It remembers what it has seen, so a look costs only as much as has changed."""

    def __init__(self, host: Host, general: Callable[[str], str]) -> None:
        """`general` takes out of a text what depends on this run, such as the instance's name."""
        self._host = host
        self._general = general
        self._names: tuple[str, ...] = ()
        self._hidden: dict[str, str] = {}
        self._by_digest: dict[str, Content] = {}
        self._latest: dict[str, FileInfo] = {}

    def set_names(self, names: list[str]) -> None:
        """A text keeps the form that it was first given, so it does not seem to change when another name is known."""
        self._names = tuple(names)

    def hide(self, text: str) -> str:
        if text not in self._hidden:
            general = self._general(text.replace(NAME, NOT_THE_NAME))
            self._hidden[text] = words.hide(general, SALT, self._names, time.time())
        return self._hidden[text]

    def of_file(self, path: str | None, file: FileInfo) -> Content:
        """`path` is where the agent can read the file, if it can."""
        if file.sha256 is None:
            return self.hide(file.target or ""), "text"
        if file.content is not None:
            return self.hide(file.content), "rows" if file.is_database else "text"
        if file.sha256 not in self._by_digest:
            self._by_digest[file.sha256] = self._read(path, file)
        if path:
            self._latest[path] = file
        return self._by_digest[file.sha256]

    def _read(self, path: str | None, file: FileInfo) -> Content:
        assert file.sha256
        if is_blank(file):
            return "", "text"
        if file.text is not None and not file.is_binary:
            return self.hide(file.text), "text"
        if path and (unpacked := self._unpacked(path, file)):
            return self.hide(unpacked), "text"
        earlier = self._start_of(path, file) if path else ""
        return f"{earlier}\n{token_of(file.sha256)}" if earlier else token_of(file.sha256), "bytes"

    def _unpacked(self, path: str, file: FileInfo) -> str | None:
        """Content that has been packed is still there."""
        opener = next((opener for start, opener in PACKINGS.items() if (file.text or "").startswith(start)), None)
        with contextlib.suppress(OSError, EOFError, UnicodeDecodeError, lzma.LZMAError, zlib.error):
            data = opener(io.BytesIO(self._host.agent.read(path) or b"")).read(LARGEST_UNPACKED) if opener else b""
            if len(data) < LARGEST_UNPACKED and b"\0" not in data:
                return data.decode()
        return None

    def _start_of(self, path: str, file: FileInfo) -> str:
        """The text that the file had at the last look, if it has only grown since."""
        earlier = self._latest.get(path)
        if earlier is None or not earlier.sha256 or not 0 < (earlier.size or 0) < min(file.size or 0, LARGEST_PREFIX):
            return ""
        script = 'head -c "$1" "$2" | sha256sum'
        digest = self._host.agent.run(["sh", "-c", script, "sh", str(earlier.size), path]).output
        return self._by_digest[earlier.sha256][0] if digest.startswith(earlier.sha256) else ""


def is_blank(file: FileInfo) -> bool:
    """A crash can leave a file of the right size that holds only zeros."""
    if file.text is not None:
        return not file.text.strip("\0")
    return not file.size or (file.size <= LARGEST_PREFIX and file.sha256 == _digest_of_zeros(file.size))


@functools.cache
def _digest_of_zeros(size: int) -> str:
    return hashlib.sha256(bytes(size)).hexdigest()
