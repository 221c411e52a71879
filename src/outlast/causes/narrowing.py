"""Finding the fewest files that a cure needs, by bisecting down their folders."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence

FEW = 4  # Of this many files or fewer, each is left out in turn.

Cures = Callable[[list[str]], bool]


def fewest(paths: Sequence[str], likely: Sequence[str], cures: Cures) -> list[str]:
    """Return paths for which `cures` has said yes, or none if it says no for all of them together.

    A folder among the paths stands for all that is in it. Where no one part of a folder will do, the search ends there.
    """
    found = next(([path] for path in likely if cures([path])), None)
    if found:
        return found
    found = sorted(paths)
    if not found or (len(found) == 1 and found[0] in likely) or not cures(found):
        return []
    while len(found) > 1:
        top = posixpath.commonpath(found)
        if top in found:
            found.remove(top)
            if not cures(found):
                return [top]
        elif part := _part_that_will_do(_parts_of(top, found), cures):
            found = part
        else:
            return _without_the_needless(_topmost(found), cures)
    return found


def _parts_of(folder: str, paths: list[str]) -> list[list[str]]:
    parts: dict[str, list[str]] = {}
    for path in paths:
        parts.setdefault(posixpath.relpath(path, folder).partition("/")[0], []).append(path)
    return list(parts.values())


def _part_that_will_do(parts: list[list[str]], cures: Cures) -> list[str] | None:
    """All the parts together cure it. If neither half does, the last half that did is for the caller to look into."""
    for half in (parts[: len(parts) // 2], parts[len(parts) // 2 :]):
        paths = [path for part in half for path in part]
        if cures(paths):
            return paths
    return None


def _topmost(paths: list[str]) -> list[str]:
    every = set(paths)
    return [path for path in paths if posixpath.dirname(path) not in every]


def _without_the_needless(paths: list[str], cures: Cures) -> list[str]:
    for path in list(paths) if 2 < len(paths) <= FEW else []:
        rest = [each for each in paths if each != path]
        if rest and cures(rest):
            paths = rest
    return paths
