"""What a build is known by: what its sweep was given, and the files of the machine that its scenarios have used."""

from __future__ import annotations

import posixpath

from pydantic import BaseModel


class Folder(BaseModel):
    names: list[str]
    # If it was only searched, a name that has gone and was never used cannot matter. A new one may hide another file.
    was_listed: bool = False


class Identity(BaseModel):
    """A path in the checkout is relative to `root`, so that another checkout of the same files is the same build."""

    given: dict[str, str] = {}  # These are the flags and the like that choose what is run.
    root: str = ""
    files: dict[str, str] = {}  # This has the digest of each file, and the target of each link.
    folders: dict[str, Folder] = {}
    why_unknown: str | None = None  # With a reason, the build cannot be told from any other.

    def agrees_with(self, other: Identity) -> bool:
        """Whether one build could have given both sweeps all that they have used."""
        if self.why_unknown or other.why_unknown or self.given != other.given:
            return False
        return not self._contradicts(other) and not other._contradicts(self)

    def _contradicts(self, other: Identity) -> bool:
        if any(other.files.get(path, digest) != digest for path, digest in self.files.items()):
            return True
        names = {path: set(folder.names) for path, folder in other.folders.items()}
        for path in {*self.files, *self.folders} - {".", "/"}:
            parent, name = posixpath.split(path)
            if name not in names.get(parent or ".", [name]):
                return True
        listed = {path: set(folder.names) for path, folder in self.folders.items() if folder.was_listed}
        return any(names.get(path, own) != own for path, own in listed.items())
