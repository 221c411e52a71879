"""Deciding whether a file that is about to be published may hold a secret. Nothing here changes or masks a file."""

from __future__ import annotations

import base64
import functools
import itertools
import re
from collections.abc import Iterator
from pathlib import PurePath

from outlast import credentials
from outlast.redact import Redactor

SECRET = "it holds a secret"
UNSEARCHABLE = "it is binary or compressed, so the tool's secrets cannot be looked for in it"

EXECUTABLE = b"\x7fELF"
# These begin gzip, zip, xz, bzip2, zstd and zlib data.
COMPRESSED = (b"\x1f\x8b\x08", b"PK\x03\x04", b"\xfd7zXZ", b"BZh9", b"\x28\xb5\x2f\xfd", b"\x78\x9c", b"\x78\xda")
BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{16,}(?:\r?\n *[A-Za-z0-9+/_-]+)*")
MOST_ENCODINGS = 3
FILES_REMEMBERED = 256  # A worker asks about the same files after each scenario that fails.
SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".go", ".rs", ".sh", ".bash")
# A value with one of these is computed, or is a placeholder. One in capitals is the name of a variable.
NOT_A_VALUE = re.compile(r"[$({\[<`]|%[s(]|^[A-Z_]+$")
VARIABLE = re.compile(r"[\w.]+[);:]*")


def objection(name: str, content: bytes, redactor: Redactor) -> str | None:
    """Why the file must not be published, or None."""
    knows_secrets = bool(redactor.needles or redactor.hidden)
    text = _as_text(content)
    if redactor.text(name) != name or (text and _has_a_credential(name, text)):
        return SECRET
    if not knows_secrets:
        return None
    decoded, has_compressed_data = (b"", False) if text is None else _decoded(content)
    if _has_a_known_secret(content, redactor) or _has_a_known_secret(decoded, redactor):
        return SECRET
    is_opaque = text is None and not content.startswith(EXECUTABLE)
    return UNSEARCHABLE if is_opaque or has_compressed_data else None


def _as_text(content: bytes) -> str | None:
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None


@functools.lru_cache(FILES_REMEMBERED)
def _decoded(content: bytes) -> tuple[bytes, bool]:
    """What the stretches of a text would mean as base64, once or several times over, and whether any is compressed."""
    found = list(_as_base64(content, MOST_ENCODINGS))
    return b"\n".join(found), any(each.startswith(COMPRESSED) for each in found)


def _as_base64(content: bytes, depth: int) -> Iterator[bytes]:
    for stretch in BASE64.findall(content) if depth else []:
        letters = b"".join(stretch.split())
        decoded = base64.urlsafe_b64decode(letters + b"A" * (-len(letters) % 4))
        yield decoded
        yield from _as_base64(decoded, depth - 1)


def _has_a_known_secret(content: bytes, redactor: Redactor) -> bool:
    """A password that could be an ordinary word counts only after its name, or on a line of its own."""
    passwords = Redactor()
    for name, password in redactor.hidden:
        if not credentials.could_be_ordinary(password):
            passwords.add(name, password)
        elif password.encode(errors="replace") in content:
            lines = [line.strip() for line in content.decode(errors="replace").split("\n")]
            # Its name may be on the line before.
            near = ["\n".join(pair) for pair in itertools.pairwise(["", *lines]) if password in pair[1]]
            if password in lines or any(map(redactor.spans, near)):
                return True
    return bool(redactor.leaks(content) or passwords.leaks(content))


@functools.lru_cache(FILES_REMEMBERED)
def _has_a_credential(name: str, text: str) -> bool:
    """This finds those that nobody declared. In a program, `token = args.token` is code and no credential."""
    is_a_program = text.startswith("#!") or PurePath(name).suffix in SOURCE_SUFFIXES
    for found in (found for shape in credentials.SHAPES for found in shape.finditer(text)):
        label, value = found[1], text[found.end(1) : found.end()]
        if not label:
            return True  # Its own shape gives it away.
        is_literal = label.endswith(("'", '"')) or (label.isupper() and label.endswith("=") and " " not in label)
        is_a_variable = is_a_program and not is_literal and VARIABLE.fullmatch(value)
        if not is_a_variable and not NOT_A_VALUE.search(value):
            return True
    return False
