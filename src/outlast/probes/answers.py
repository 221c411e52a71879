"""Comparing two answers of a tool, apart from the times and ids in them."""

from __future__ import annotations

import re
from collections.abc import Sequence

from outlast.context import noise

WORD = re.compile(r"\w+|[^\w\s]")


def says_the_same(answer: str, samples: Sequence[str]) -> bool:
    """Whether the answer could be one more of these samples, which were all given about the same state.

    A word that differs between the samples, such as a counter, may differ in the answer too.
    """
    words = _words(answer)
    sampled = [_words(sample) for sample in samples]
    same_length = [sample for sample in sampled if len(sample) == len(words)]
    if not same_length:
        return False
    for word, counterparts in zip(words, zip(*same_length, strict=True), strict=True):
        is_steady = len(set(counterparts)) == 1
        if is_steady and word != counterparts[0]:
            return False
    return True


def _words(text: str) -> list[str]:
    text = noise.mask_output(text, " _ ")
    # A table's rules grow with its widest cell.
    return WORD.findall(re.sub(r"([^\w\s])\1+", r"\1", text))
