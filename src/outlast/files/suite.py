"""A suite's folder: finding its profiles, manifests and catalogues, and loading its own steps and probes."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from outlast.errors import unknown
from outlast.files import reader

EXTENSIONS = (".yaml", ".yml")
NOT_ENTERED = ("node_modules", "__pycache__", "site-packages")


def bundled() -> Path:
    """The suite that ships with Outlast: inside the installed package, or the checkout that it runs from."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parents[1]


@functools.cache
def contracts() -> dict[str, Path]:
    """The standard contracts, by name."""
    return {path.stem: path for path in yaml_files(bundled() / "manifests" / "contracts")}


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in EXTENSIONS


def yaml_files(folder: Path) -> list[Path]:
    return [path for path in files_below(folder) if is_yaml(path)]


def files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in NOT_ENTERED)
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _spellings(stem: Path) -> list[Path]:
    return [path for extension in EXTENSIONS if (path := stem.with_name(stem.name + extension)).is_file()]


@functools.cache
def around(folder: Path) -> Suite | None:
    """The suite that `folder` is in."""
    if any((folder / name).is_dir() for name in ("scenarios", "manifests", "probes")):
        return Suite(folder)
    if any(folder.glob("fixtures/*/tool.y*ml")):
        return Suite(folder)
    return None if folder.parent == folder or (folder / ".git").exists() else around(folder.parent)


def here() -> Suite:
    return around(Path.cwd()) or Suite(Path.cwd())


class Suite:
    def __init__(self, root: Path) -> None:
        self.root = root

    def catalogues(self) -> list[Path]:
        return yaml_files(self.root / "scenarios")

    def profiles(self) -> dict[str, Path]:
        return {path.parent.name: path for path in sorted(self.root.glob("fixtures/*/tool.y*ml"))}

    def profile(self, written: str, beside: Path) -> Path:
        """The profile that a name or a path means. Raises ValueError if there is none."""
        named = _spellings(self.root / "fixtures" / written / "tool") if "/" not in written else []
        path = Path(os.path.abspath(beside / written))
        found = named or (_spellings(path / "tool") if path.is_dir() else [path] * (is_yaml(path) and path.is_file()))
        if not found:
            is_path = "/" in written or is_yaml(path)
            raise ValueError(
                f"there is no profile at {written}" if is_path else unknown("tool", written, self.profiles())
            )
        return _only(written, found)

    def manifest(self, written: str, tool: str) -> Path:
        """The manifest that a catalogue means: the tool's own, a tool-neutral one, or a standard contract."""
        folder = self.root / "manifests"
        if is_yaml(Path(written)):
            places = dict.fromkeys(Path(os.path.abspath(base / written)) for base in (self.root, folder))
            found = [path for path in places if path.is_file()]
        else:
            found = _spellings(folder / tool / written) + _spellings(folder / written)
            found = found or _spellings(folder / "contracts" / written)
            found = found or [path for name, path in contracts().items() if name == written]
        if not found:
            raise ValueError(unknown("manifest", written, {*(path.stem for path in yaml_files(folder)), *contracts()}))
        return _only(written, found)


def _only(written: str, found: list[Path]) -> Path:
    if len(found) > 1:
        raise ValueError(f"'{written}' is ambiguous: it could be {' or '.join(map(reader.shown, found))}")
    return found[0]
