"""Finding the fewest files that a cure needs, by bisecting down their folders."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence

MOST_LEFT_OUT_IN_TURN = 6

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
        elif fewer := _fewer(_parts_of(top, found), cures):
            found = fewer
        else:
            return _topmost(found)
    return found


def _parts_of(folder: str, paths: list[str]) -> list[list[str]]:
    parts: dict[str, list[str]] = {}
    for path in paths:
        parts.setdefault(posixpath.relpath(path, folder).partition("/")[0], []).append(path)
    return list(parts.values())


def _fewer(parts: list[list[str]], cures: Cures) -> list[str] | None:
    """All the parts together cure it. Try each half of them and, if they are few, all but each one."""
    middle = len(parts) // 2
    choices = [parts[:middle], parts[middle:]]
    if 2 < len(parts) <= MOST_LEFT_OUT_IN_TURN:
        choices += [[*parts[:place], *parts[place + 1 :]] for place in range(len(parts))]
    return next(filter(cures, ([path for part in choice for path in part] for choice in choices)), None)


def _topmost(paths: list[str]) -> list[str]:
    every = set(paths)
    return [path for path in paths if posixpath.dirname(path) not in every]
