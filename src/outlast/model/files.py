"""A file on a host."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

FileKind = Literal["file", "directory", "link", "socket", "special file"]


@dataclass(frozen=True, slots=True)
class FileInfo:
    kind: FileKind
    mode: str | None = None  # The permissions in octal, such as "0600".
    target: str | None = None  # Where a link points.
    size: int | None = None
    sha256: str | None = None
    text: str | None = None  # Only a small file has its text here.
    content: str | None = None  # For a database, or a registry with ignored fields, this stands for the bytes.
    is_database: bool = False

    @property
    def is_binary(self) -> bool:
        """This is known only of a small file."""
        return self.text is not None and ("\0" in self.text or "\ufffd" in self.text)

    def as_dict(self) -> dict[str, object]:
        """The fields that apply to this kind of file, by name."""
        fields = {name: getattr(self, name) for name in ("kind", "mode", "target", "size", "sha256", "text", "content")}
        return {name: value for name, value in fields.items() if value is not None}


def is_at_or_below(path: str, top: str) -> bool:
    return path == top or path.startswith(f"{top}/")


def at_or_below(files: Mapping[str, FileInfo], top: str) -> dict[str, FileInfo]:
    return {path: file for path, file in files.items() if is_at_or_below(path, top)}
