"""Which processor an image is for, in the words of `uname -m`. None means that the image does not say."""

from __future__ import annotations

import json
import tarfile
from pathlib import Path, PurePosixPath

FROM_DOCKER = {"amd64": "x86_64", "arm64": "aarch64"}
FROM_ELF = {62: "x86_64", 183: "aarch64"}
ELF_HEADER = 20  # The machine is in the last two of this many bytes.


def of_docker_name(name: str) -> str | None:
    return FROM_DOCKER.get(name, name) or None


def of_archive(path: Path) -> str | None:
    """Read what `docker save` wrote. If it is anything else, the engine will say so."""
    try:
        with tarfile.open(path) as archive:
            first, *_ = json.loads(_member(archive, "manifest.json"))
            return of_docker_name(json.loads(_member(archive, first["Config"]))["architecture"])
    except (tarfile.TarError, KeyError, ValueError):
        return None


def of_root(root: Path) -> str | None:
    """Go by the first program in a `bin` folder of a root, which is a folder or a tar file."""
    if root.is_dir():
        for path in (*root.glob("usr/bin/*"), *root.glob("bin/*")):
            if path.is_file() and path.resolve().is_relative_to(root.resolve()):
                with path.open("rb") as file:
                    if found := _of_program(file.read(ELF_HEADER)):
                        return found
    elif tarfile.is_tarfile(root):
        with tarfile.open(root) as archive:
            for member in archive:
                is_a_program = member.isfile() and PurePosixPath(member.name).parent.name == "bin"
                if is_a_program and (found := _of_program(_member(archive, member, ELF_HEADER))):
                    return found
    return None


def _member(archive: tarfile.TarFile, member: str | tarfile.TarInfo, most: int = -1) -> bytes:
    file = archive.extractfile(member)
    return file.read(most) if file else b""


def _of_program(header: bytes) -> str | None:
    return FROM_ELF.get(int.from_bytes(header[-2:], "little")) if header.startswith(b"\x7fELF") else None
