"""Which paths of the machine a run needs on a disposable host, where people's homes are otherwise empty.

A program in a home seldom stands alone. `~/.local/bin/tool` is a link into a virtual environment, whose Python is a
link into `~/.pyenv`. So each program brings its installation, and whatever its links and its first lines lead to. It
does not bring the files beside those: `~/.cargo/bin` is needed, and `~/.cargo/credentials.toml` is not.
"""

from __future__ import annotations

import contextlib
import functools
import os
import pwd
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

SYSTEM_FOLDERS = ("/usr", "/usr/local", "/etc", "/opt")
# All that is in these belongs to somebody, and each folder in them is somebody's own.
FOLDERS_OF_HOMES = ("/home", "/run/user")
# An account may have one of these as its home without owning it.
NO_HOMES = {"/", "/tmp", "/var", "/var/lib", "/var/tmp", "/run", "/dev", "/usr/bin", "/usr/sbin", *SYSTEM_FOLDERS}
PEOPLES_UIDS = range(1000, 65534)
PROGRAM_FOLDERS = ("bin", "sbin", "libexec", "shims")
CODE_FOLDERS = ("lib", "lib64", "libexec")
PROJECT_FILES = (".git", "package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "Gemfile")
HEAD_SIZE = 4096
ABSOLUTE_PATH = re.compile(r""""(/[^"\n]+)"|'(/[^'\n]+)'|(/[^\s"';]+)""")
MOST_LINKS = 40


def homes() -> list[str]:
    """The folders in which people keep what is private."""
    accounts = [entry.pw_dir for entry in pwd.getpwall() if entry.pw_uid == 0 or entry.pw_uid in PEOPLES_UIDS]
    callers = [os.path.expanduser(f"~{name}") for name in ("", os.environ.get("SUDO_USER", ""))]
    others = [str(home) for top in FOLDERS_OF_HOMES for home in [top, *_entries(Path(top))]]
    found = {os.path.realpath(home) for home in accounts + callers + others if os.path.isabs(home)}
    return sorted(home for home in found - NO_HOMES if os.path.lexists(home) and not os.path.isfile(home))


@functools.cache
def find(
    homes: tuple[str, ...], search_path: str, suite: tuple[Path, ...], programs: tuple[Path, ...], python: Path
) -> list[str]:
    """Return real paths, and the links on the way to them. `programs` may also hold the profile's `files`."""
    needs = _Needs([Path(home) for home in homes])
    for folder in (*map(Path, SYSTEM_FOLDERS), *suite):
        needs.add_path(folder)
    needs.add_program(python)
    for program in programs:
        needs.add_program(program, is_tool=True)
    for entry in search_path.split(os.pathsep):
        needs.add_folder_of_programs(Path(entry))
    return sorted(needs.paths)


class _Needs:
    """Every run looks at each program on PATH, so the inner loops use strings, which are quicker than `Path`."""

    def __init__(self, homes: list[Path]) -> None:
        self.paths: set[str] = set()
        self._homes = set(homes)
        self._inside_homes = tuple(f"{home}/" for home in homes)
        self._programs: set[tuple[Path, bool]] = set()
        self._installations: set[Path] = set()

    def add_path(self, path: Path) -> Path:
        """Add a path and the links that lead to it, and return it without links."""
        real, rest = "/", list(path.parts[1:])
        links_left = MOST_LINKS
        while rest:
            real = os.path.normpath(os.path.join(real, rest.pop(0)))
            if links_left and os.path.islink(real):
                links_left -= 1
                self.paths.add(real)
                real, rest = os.path.dirname(real), [*Path(os.readlink(real)).parts, *rest]
        self.paths.add(real)
        return Path(real)

    def add_folder_of_programs(self, folder: Path) -> None:
        real = self.add_path(folder)
        if self._is_private(real):
            self._add_installation(real)
            programs = _entries(real)
        else:
            # Such a folder can hold thousands of programs, and only a link is likely to lead into a home.
            programs = [Path(link) for link in _links_in(real) if self._is_private(_target_of(link))]
        for program in programs:
            self.add_program(program)

    def add_program(self, program: Path, is_tool: bool = False) -> None:
        """The tool under test may run from its source, so it brings its whole project."""
        real = self.add_path(program)
        if (real, is_tool) in self._programs or not _is_program(real):
            return
        self._programs.add((real, is_tool))
        if self._is_private(real):
            self._add_installation(real.parent)
            if is_tool or program.is_symlink():
                self._add_project(real, PROJECT_FILES if is_tool else ("package.json",))
        for named in _paths_named_by(real):
            if _is_program(named):
                self.add_program(named)

    def _add_installation(self, folder: Path) -> None:
        """Add what belongs with the programs in this folder."""
        if "node_modules" in folder.parts:
            self.add_path(Path(*folder.parts[: folder.parts.index("node_modules") + 1]))
        prefix = folder.parent
        if folder.name not in PROGRAM_FOLDERS or prefix in self._installations:
            return
        self._installations.add(prefix)
        code = [prefix / name for name in CODE_FOLDERS if os.path.isdir(prefix / name)]
        holds_other_things = prefix in self._homes or prefix.name == ".local"
        for path in code if holds_other_things or not code else [prefix]:
            self.add_path(path)
        if os.path.isfile(prefix / "pyvenv.cfg"):
            self.add_program(prefix / "bin/python")
            for source in _editable_sources(prefix):
                self.add_path(source)

    def _add_project(self, program: Path, signs: Iterable[str]) -> None:
        for folder in program.parents:
            if folder in self._homes:
                return
            if any(os.path.exists(folder / name) for name in signs):
                self.add_path(folder)
                return

    def _is_private(self, path: Path | str) -> bool:
        return str(path).startswith(self._inside_homes)


def _target_of(link: str) -> str:
    return os.path.normpath(os.path.join(os.path.dirname(link), os.readlink(link)))


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _paths_named_by(program: Path) -> list[Path]:
    """A script names its interpreter at its top, and a wrapper names the program that it stands for."""
    with contextlib.suppress(OSError), program.open("rb") as file:
        if (head := file.read(HEAD_SIZE)).startswith(b"#!"):
            return [Path("".join(found)) for found in ABSOLUTE_PATH.findall(os.fsdecode(head))]
    return []


def _editable_sources(environment: Path) -> Iterator[Path]:
    """`pip install --editable` leaves the code where it is, and writes its place into one of these files."""
    for pattern in ("*.pth", "__editable__*finder.py"):
        for file in environment.glob(f"lib/python*/site-packages/{pattern}"):
            for found in ABSOLUTE_PATH.findall(os.fsdecode(file.read_bytes())):
                path = Path("".join(found))
                yield from filter(os.path.exists, (path, Path(f"{path}.py")))


def _entries(folder: Path) -> list[Path]:
    with contextlib.suppress(OSError):  # It may not exist, or may be closed to this account.
        return list(folder.iterdir())
    return []


def _links_in(folder: Path) -> list[str]:
    with contextlib.suppress(OSError):
        return [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    return []
