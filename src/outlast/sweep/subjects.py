"""An index of what one kind of call was made on, so that planning need not go through a whole recording for each."""

from __future__ import annotations

import bisect
import fnmatch
import re
from collections.abc import Iterable

NEIGHBOURS = 16  # Among many subjects, the most similar is looked for this far to each side, in two orders.
LAST_CHARACTER = chr(0x10FFFF)


class Subjects:
    def __init__(self, placed: Iterable[tuple[int, str]]) -> None:
        """Each subject is a path or an API call, and comes after its place in the recording."""
        self._places: dict[str, list[int]] = {}
        for place, subject in placed:
            self._places.setdefault(subject, []).append(place)
        self._by_start = sorted(self._places)
        self._by_end = sorted(subject[::-1] for subject in self._places)
        self._places_by_pattern: dict[str, list[int]] = {}

    def like(self, subject: str) -> list[str]:
        """Return the subjects that share the longest starts and ends with this one, in the order of the recording."""
        if subject in self._places:
            return [subject]
        near = {*_around(self._by_start, subject), *(other[::-1] for other in _around(self._by_end, subject[::-1]))}
        return sorted(near, key=lambda other: self._places[other][0])

    def places(self, pattern: str) -> list[int]:
        """Return the places of the calls that match a glob, in order."""
        if pattern not in self._places_by_pattern:
            start = re.split(r"[*?[]", pattern, maxsplit=1)[0]
            low, high = (bisect.bisect_left(self._by_start, text) for text in (start, start + LAST_CHARACTER))
            matching = fnmatch.filter(self._by_start[low:high], pattern)
            self._places_by_pattern[pattern] = sorted({place for each in matching for place in self._places[each]})
        return self._places_by_pattern[pattern]


def _around(ordered: list[str], text: str) -> list[str]:
    middle = bisect.bisect_left(ordered, text)
    return ordered[max(middle - NEIGHBOURS, 0) : middle + NEIGHBOURS]
