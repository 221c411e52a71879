"""A suite's folder: finding its profiles, manifests and catalogues."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from outlast.errors import unknown
from outlast.files import reader

YAML_SUFFIXES = (".yaml", ".yml")
SKIPPED_FOLDERS = ("node_modules", "__pycache__", "site-packages")
PROFILES_GLOB = "fixtures/*/tool.y*ml"


class Suite:
    """A folder with any of scenarios/, manifests/, probes/ and fixtures/."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def catalogues(self) -> list[Path]:
        return yaml_files(self.root / "scenarios")

    def profiles(self) -> dict[str, Path]:
        """The profiles under fixtures/, by the name of their tool."""
        return {path.parent.name: path for path in sorted(self.root.glob(PROFILES_GLOB))}

    def profile(self, written: str, beside: Path) -> Path:
        """The profile that a tool's name means, or a path from the folder `beside`. Raises ValueError if none."""
        if "/" not in written and (by_name := _yaml_files_named(self.root / "fixtures" / written / "tool")):
            return _only_match(written, by_name)
        path = Path(os.path.abspath(beside / written))
        if path.is_dir() and (in_folder := _yaml_files_named(path / "tool")):
            return _only_match(written, in_folder)
        if is_yaml(path) and path.is_file():
            return path
        if "/" in written or is_yaml(path):
            raise ValueError(f"there is no profile at {written}")
        raise ValueError(unknown("tool", written, self.profiles()))

    def manifest(self, written: str, tool: str) -> Path:
        """The manifest that a catalogue means by a path or a name. Raises ValueError unless there is exactly one."""
        matches = self._manifests_at(written) if is_yaml(Path(written)) else self._manifests_named(written, tool)
        if not matches:
            own_names = {path.stem for path in yaml_files(self.root / "manifests")}
            raise ValueError(unknown("manifest", written, own_names | contracts().keys()))
        return _only_match(written, matches)

    def _manifests_at(self, written: str) -> list[Path]:
        paths = [Path(os.path.abspath(folder / written)) for folder in (self.root, self.root / "manifests")]
        return [path for path in dict.fromkeys(paths) if path.is_file()]

    def _manifests_named(self, name: str, tool: str) -> list[Path]:
        """The tool's own and the tool-neutral manifests; or else the suite's copy of a contract, or Outlast's."""
        folder = self.root / "manifests"
        if own := _yaml_files_named(folder / tool / name) + _yaml_files_named(folder / name):
            return own
        if copied_contracts := _yaml_files_named(folder / "contracts" / name):
            return copied_contracts
        return [contracts()[name]] if name in contracts() else []


def _yaml_files_named(stem: Path) -> list[Path]:
    paths = [stem.with_name(stem.name + suffix) for suffix in YAML_SUFFIXES]
    return [path for path in paths if path.is_file()]


def _only_match(written: str, matches: list[Path]) -> Path:
    if len(matches) > 1:
        raise ValueError(f"'{written}' is ambiguous: it could be {' or '.join(map(reader.shown, matches))}")
    return matches[0]


@functools.cache
def around(folder: Path) -> Suite | None:
    """The suite that `folder` is in. The search goes upwards, and stops at the top of a git repository."""
    if _is_suite_root(folder):
        return Suite(folder)
    if folder.parent == folder or (folder / ".git").exists():
        return None
    return around(folder.parent)


def _is_suite_root(folder: Path) -> bool:
    if any((folder / name).is_dir() for name in ("scenarios", "manifests", "probes")):
        return True
    # Many projects have a fixtures/ of their own, so it counts only with a profile in it.
    return any(folder.glob(PROFILES_GLOB))


def here() -> Suite:
    """The suite that the current folder is in, or else an empty one in the current folder."""
    return around(Path.cwd()) or Suite(Path.cwd())


@functools.cache
def bundled() -> Path:
    """The suite that ships with Outlast: inside the installed package, or the checkout that it runs from."""
    package = Path(__file__).resolve().parents[1]
    if (package / "bundled").is_dir():
        return package / "bundled"
    return package.parents[1]


@functools.cache
def contracts_folder() -> Path:
    return bundled() / "manifests" / "contracts"


@functools.cache
def contracts() -> dict[str, Path]:
    """The standard contracts, by name."""
    return {path.stem: path for path in yaml_files(contracts_folder())}


def fixture_around(path: Path) -> Path | None:
    """The `fixtures/<tool>` that holds this file. A program borrowed from there may need the files beside it."""
    return next((folder for folder in path.parents if folder.parent.name == "fixtures"), None)


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in YAML_SUFFIXES


def yaml_files(folder: Path) -> list[Path]:
    return [path for path in files_below(folder) if is_yaml(path)]


def files_below(folder: Path) -> Iterator[Path]:
    """The files at any depth, in a fixed order, without hidden ones or those of installed packages."""
    for parent, subfolders, names in os.walk(folder):
        # The walk enters only the folders that are left in this list.
        subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name not in SKIPPED_FOLDERS)
        for name in sorted(names):
            if not name.startswith("."):
                yield Path(parent, name)
