"""Finding secrets in bytes, whole or in pieces. The harness uses this for output, and the agent for files."""

from __future__ import annotations

import os
import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple

COLOUR = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
SIGNIFICANT = (string.ascii_letters + string.digits).encode()
INSIGNIFICANT = bytes(sorted(set(range(256)) - set(SIGNIFICANT)))


def squeeze(data: bytes) -> bytes:
    """Keep only the letters and digits. Line breaks, boxes, indentation and the zeros of UTF-16 all go."""
    return data.translate(None, INSIGNIFICANT)


class Strand(NamedTuple):
    """The letters and digits of a secret in some encoding. Any `run` of them in a row gives the secret away."""

    letters: str
    run: int

    def spans(self, squeezed: bytes) -> Iterator[tuple[int, int]]:
        """Yield the start and the end of each long enough run in data that has been squeezed."""
        letters = self.letters.encode()
        # Cut into blocks of half a run, the strand has a whole block inside every run. So only those are searched for.
        size = (self.run + 1) // 2
        for offset in range(0, len(letters) - size + 1, size):
            block = letters[offset : offset + size]
            position = squeezed.find(block)
            while position >= 0:
                before = _shared_length(letters[:offset][::-1], squeezed[max(position - offset, 0) : position][::-1])
                after = _shared_length(letters[offset:], squeezed[position : position + len(letters) - offset])
                if before + after >= self.run:
                    yield position - before, position + after
                position = squeezed.find(block, position + 1)


def _shared_length(ours: bytes, theirs: bytes) -> int:
    return len(os.path.commonprefix([ours, theirs]))  # noqa: RUF071 (They are bytes, and not paths.)


class Finder:
    """Each needle and each strand has a number: its place in the list of the needles followed by the strands."""

    def __init__(self, needles: Sequence[bytes], strands: Sequence[Strand] = ()) -> None:
        self.needles = list(needles)
        self.strands = list(strands)
        # A secret that lies across the edge of a chunk reaches at most this far, allowing for line breaks and colours.
        self.reach = 2 * max(map(len, needles), default=0) + 256

    def find(self, data: bytes) -> set[int]:
        if b"\x1b" in data:
            data = COLOUR.sub(b"", data)
        without_line_breaks = data.translate(None, b"\r\n")
        found = set()
        for number, needle in enumerate(self.needles):
            if needle in (data if b"\n" in needle else without_line_breaks):
                found.add(number)
        squeezed = squeeze(data)
        for number, strand in enumerate(self.strands, len(self.needles)):
            if any(strand.spans(squeezed)):
                found.add(number)
        return found
