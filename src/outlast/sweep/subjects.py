"""An index of what one kind of call was made on, so that planning need not go through a whole recording for each."""

from __future__ import annotations

import bisect
import fnmatch
import re
from collections.abc import Iterable

NEIGHBOURS = 16  # Among many subjects, the most similar is looked for this far to each side, in two orders.
PIECE = 4  # Subjects are looked up by their pieces of this many characters.
WILDCARD = re.compile(r"[*?]|\[.[^]]*]")


class Subjects:
    def __init__(self, placed: Iterable[tuple[int, str]]) -> None:
        """Each subject is a path or an API call, and comes after its place in the recording."""
        self._places: dict[str, list[int]] = {}
        for place, subject in placed:
            self._places.setdefault(subject, []).append(place)
        self._by_start = sorted(self._places)
        self._by_end = sorted(subject[::-1] for subject in self._places)
        self._places_by_pattern: dict[str, list[int]] = {}
        self._by_piece: dict[str, list[str]] = {}
        for subject in self._places:
            for piece in _pieces_of(subject):
                self._by_piece.setdefault(piece, []).append(subject)

    def like(self, subject: str) -> list[str]:
        """Return the subjects that share the longest starts and ends with this one, in the order of the recording."""
        if subject in self._places:
            return [subject]
        near = {*_around(self._by_start, subject), *(other[::-1] for other in _around(self._by_end, subject[::-1]))}
        return sorted(near, key=lambda other: self._places[other][0])

    def places(self, pattern: str) -> list[int]:
        """Return the places of the calls that match a glob, in order."""
        if pattern not in self._places_by_pattern:
            pieces = [piece for plain in WILDCARD.split(pattern) for piece in _pieces_of(plain)]
            candidates = min((self._by_piece.get(piece, []) for piece in pieces), key=len, default=self._by_start)
            matching = fnmatch.filter(candidates, pattern)
            self._places_by_pattern[pattern] = sorted({place for each in matching for place in self._places[each]})
        return self._places_by_pattern[pattern]


def _pieces_of(text: str) -> set[str]:
    return {text[start : start + PIECE] for start in range(len(text) - PIECE + 1)}


def _around(ordered: list[str], text: str) -> list[str]:
    middle = bisect.bisect_left(ordered, text)
    return ordered[max(middle - NEIGHBOURS, 0) : middle + NEIGHBOURS]
