"""Putting images on a host without a registry."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import shutil
import struct
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

from filelock import FileLock

from outlast.agent.machine.engine import FirstImage
from outlast.errors import Inconclusive
from outlast.files.profile import RootImage
from outlast.hosts.docker import architectures
from outlast.hosts.docker.endpoint import machine_endpoint
from outlast.hosts.docker.engine import BUSYBOX as BUSYBOX
from outlast.hosts.docker.engine import DockerEngine, connect
from outlast.hosts.errors import EngineRefused
from outlast.hosts.state_folder import state_folder

NAMES = ("busybox", "busybox.static", "/usr/bin/busybox", "/bin/busybox")
PT_INTERP = 3
BUSYBOX_CHANGES = ['CMD ["sh"]', "ENV PATH=/bin"]


def provide_busybox(client: DockerEngine, other: tuple[bytes, list[str]] | None = None) -> None:
    """Import `outlast/busybox`, made of this machine's busybox unless another is given, with its applets."""
    archive = _root_archive(*other) if other else _machine_archive()
    client.import_image(BUSYBOX, archive, changes=BUSYBOX_CHANGES)
    if not client.has_image(BUSYBOX):
        raise Inconclusive(f"the engine did not import {BUSYBOX}")


def busybox_to_import() -> FirstImage:
    """The same image, for a host's agent to import when its engine wakes."""
    query = urlencode({"fromSrc": "-", "repo": BUSYBOX, "changes": BUSYBOX_CHANGES}, doseq=True)
    return FirstImage(_machine_archive(), query)


def provide_busybox_once(client: DockerEngine) -> None:
    """The same for an engine that outlives the scenario and that other workers use."""
    if not client.has_image(BUSYBOX):
        with FileLock(state_folder() / "images.lock", timeout=120):
            if not client.has_image(BUSYBOX):
                provide_busybox(client)


def require_architecture(engine: DockerEngine, image: Path | str | RootImage, wanted: str) -> None:
    """Refuse an image that a runner could not run, before any of it is copied."""
    found = None
    if isinstance(image, RootImage):
        found = architectures.of_root(Path(image.rootfs))
    elif isinstance(image, Path):
        found = architectures.of_archive(image)
    elif engine.has_image(image):
        found = architectures.of_docker_name(engine.architecture_of(image))
    else:
        with connect(machine_endpoint()) as source:
            if source.has_image(image):
                found = architectures.of_docker_name(source.architecture_of(image))
    if found and found != wanted:
        name = image.name if isinstance(image, RootImage) else image
        advice = f"build or pull it for {wanted}, here or on the runner"
        raise Inconclusive(f"the image {name} is for {found}, and the runner is {wanted}; {advice}")


def load(engine: DockerEngine, image: Path | str | RootImage) -> None:
    """Load an archive, make an image from a root, or copy a named image from this machine's engine."""
    if isinstance(image, RootImage):
        _import_root(engine, image)
        return
    if isinstance(image, Path):
        with image.open("rb") as archive:
            problems = engine.load_image(archive)
    elif engine.has_image(image):
        return
    else:
        with connect(machine_endpoint()) as source:
            if not source.has_image(image):
                raise Inconclusive(f"the image {image} is not on this machine; pull it first")
            problems = engine.load_image(source.save_image(image))
    if problems:
        raise Inconclusive(f"cannot load the image {image}: {problems[0]}")


def _import_root(engine: DockerEngine, image: RootImage) -> None:
    problem = f"cannot make the image {image.name} from {image.rootfs}, which must be a folder or a tar file"
    try:
        with _root_as_archive(image.rootfs) as archive:
            engine.import_image(image.name, archive, changes=['CMD ["/bin/sh"]'])
    except EngineRefused as refusal:
        raise Inconclusive(f"{problem}: {refusal}") from None
    if not engine.has_image(image.name):
        raise Inconclusive(problem)


@contextlib.contextmanager
def _root_as_archive(root: str) -> Iterator[IO[bytes]]:
    if not os.path.isdir(root):
        with open(root, "rb") as archive:
            yield archive
        return
    with tempfile.TemporaryFile(dir=state_folder()) as packed:
        with tarfile.open(fileobj=packed, mode="w") as tar:
            tar.add(os.path.realpath(root), arcname=".")
        packed.seek(0)
        yield packed


@functools.cache
def machine_busybox() -> Path | None:
    """A static one is preferred. Debian's two packages conflict, so a machine may well have only the other."""
    paths = filter(None, (shutil.which(name, path=f"{os.environ.get('PATH', '')}:/usr/bin:/bin") for name in NAMES))
    return max(map(Path, paths), key=lambda path: is_static(path.read_bytes()), default=None)


def is_static(program: bytes) -> bool:
    """Whether a 64-bit ELF program runs without a loader."""
    if not program.startswith(b"\x7fELF\x02"):
        return False
    # This reads where the program headers are. One of the type PT_INTERP would name the loader.
    offset, size, count = struct.unpack_from("<Q14xHH", program, 32)
    return all(struct.unpack_from("<I", program, offset + index * size)[0] != PT_INTERP for index in range(count))


@functools.cache
def _machine_archive() -> bytes:
    program = machine_busybox()
    if program is None:
        raise Inconclusive(f"{BUSYBOX} is made of this machine's busybox, and there is none; install busybox")
    listing = subprocess.run([program, "--list"], capture_output=True, text=True, timeout=30, check=True)
    return _root_archive(program.read_bytes(), listing.stdout.split(), _libraries_of(program))


def _libraries_of(program: Path) -> list[Path]:
    if is_static(program.read_bytes()):
        return []
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, timeout=30, check=True)
    return [Path(word) for word in listing.stdout.split() if word.startswith("/")]


def _root_archive(program: bytes, applets: list[str], libraries: Sequence[Path] = ()) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:

        def add(name: str, kind: bytes, mode: int = 0o755, data: bytes = b"", target: str = "") -> None:
            member = tarfile.TarInfo(name)
            member.type = kind
            member.mode = mode
            member.size = len(data)
            member.linkname = target
            tar.addfile(member, io.BytesIO(data))

        for folder in ("bin", "etc", "root", "run", "usr", "var"):
            add(folder, tarfile.DIRTYPE)
        add("tmp", tarfile.DIRTYPE, 0o1777)
        add("usr/bin", tarfile.SYMTYPE, target="../bin")
        add("etc/passwd", tarfile.REGTYPE, 0o644, b"root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")
        add("etc/group", tarfile.REGTYPE, 0o644, b"root:x:0:\nnogroup:x:65534:\n")
        add("bin/busybox", tarfile.REGTYPE, data=program)
        for library in libraries:
            add(str(library).lstrip("/"), tarfile.REGTYPE, data=library.read_bytes())
        for applet in sorted(set(applets) - {"busybox"}):
            add(f"bin/{applet}", tarfile.SYMTYPE, target="busybox")
    return buffer.getvalue()
