"""Copying a scenario's files to a runner, which does not have this machine's files."""

from __future__ import annotations

import io
import os
import tarfile
from pathlib import Path

from outlast.errors import Inconclusive

MAX_SIZE = 256 << 20
NEVER_COPIED = (".git", ".venv", "__pycache__", "reports")


class Uploads:
    """Packs files and folders of this machine, and remembers where each will be once it is unpacked."""

    def __init__(self) -> None:
        self._targets: dict[Path, str] = {}

    def pack(self, paths: list[Path], destination: str) -> bytes:
        """Return a tar file to unpack in the folder `destination`."""
        buffer = io.BytesIO()

        def admit(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
            if buffer.tell() + member.size > MAX_SIZE:
                advice = "install the tool on the runner instead"
                raise Inconclusive(f"the fixture's folder is over {MAX_SIZE >> 20} MiB; {advice}")
            return None if os.path.basename(member.name) in NEVER_COPIED else member

        with tarfile.open(fileobj=buffer, mode="w", dereference=True) as archive:
            for number, path in enumerate(paths):
                if self.place(path) is None:  # Otherwise it is inside a folder that has been packed.
                    archive.add(path, f"{number}/{path.name}", filter=admit)
                    self._targets[path] = f"{destination}/{number}/{path.name}"
        return buffer.getvalue()

    def place(self, path: Path) -> str | None:
        """Return where the path is on the runner, or None if it was not packed."""
        for source, target in self._targets.items():
            if path.is_relative_to(source):
                return os.path.normpath(f"{target}/{path.relative_to(source)}")
        return None
