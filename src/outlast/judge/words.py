"""Texts in a look, whose words are replaced by tokens.

A token is a letter for the word's class, and a salted digest of the word. So equal words have equal tokens throughout
a run, nothing that a file holds is ever stored, and no verdict can depend on what a word means. Punctuation and lines
stay. An instance's name and a time are marked as such. For example,

    Host NAMEb port 8080 key 3f2a9c1d77e0 since 2026-01-02 03:04:05

becomes

    w1b2c3d4e «NAMEb» w0a1b2c3d n9f8e7d6c w5e6f7a8b k4d3c2b1a w7a6b5c4d «»
"""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from outlast.judge import noise

ORDINARY, NUMBER, MADE_UP = "w", "n", "k"
TIME = "«»"
RAW_WORD = re.compile(rf"«[^»]*»|{noise.UUID}|[^\W_]+")
TOKEN = re.compile(r"«[^»]+»|[wnk][0-9a-f]{8}")
INSTANCE = re.compile(r"«([^»]+)»")
SHORTEST_ID = 8
LONGEST_NUMBER = 11
LONGEST_WORD = 19


class Word(NamedTuple):
    """A token, with the last ordinary word before it on its line. That is usually the key whose value it is."""

    label: str
    token: str


def hide(text: str, salt: str, names: Collection[str] = (), now: float = 0) -> str:
    """`names` are those of the instances, and `now` tells a count of seconds that is a time from one that is not."""
    text = noise.mask_times(text.replace("«", '"').replace("»", '"'), TIME, now)
    if names:
        text = re.sub("|".join(map(re.escape, sorted(names, key=len, reverse=True))), r"«\g<0>»", text)
    return RAW_WORD.sub(lambda word: word[0] if word[0].startswith("«") else token_of(word[0], salt), text)


@functools.lru_cache(maxsize=1 << 16)
def token_of(word: str, salt: str) -> str:
    return _class_of(word) + hashlib.blake2s(f"{salt} {word}".encode(errors="replace"), digest_size=4).hexdigest()


def _class_of(word: str) -> str:
    """Nobody types a long word with digits in it, so a tool has made that up: it is an id, a key or a digest."""
    if word.isdigit():
        return NUMBER if len(word) <= LONGEST_NUMBER else MADE_UP
    has_a_digit = any(letter.isdigit() for letter in word)
    return MADE_UP if len(word) > LONGEST_WORD or (has_a_digit and len(word) >= SHORTEST_ID) else ORDINARY


def tokens_in(text: str) -> list[str]:
    """A time is no token, since it never stays the same."""
    return TOKEN.findall(text)


def labelled(text: str) -> Iterator[Word]:
    for line in text.splitlines():
        label = ""
        for token in tokens_in(line):
            yield Word(label, token)
            if token.startswith(ORDINARY):
                label = token


def is_made_up(token: str) -> bool:
    return token.startswith(MADE_UP)


def is_a_number(token: str) -> bool:
    return token.startswith(NUMBER)


def instances_in(text: str) -> set[str]:
    return set(INSTANCE.findall(text)) if "«" in text else set()


def lines_of(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def is_like_a_log(text: str) -> bool:
    """Whether each line has a time. One line with a time and a key in it is more likely a record of something."""
    lines = lines_of(text)
    if not lines or not all(TIME in line for line in lines):
        return False
    starts_with_its_time = not tokens_in(lines[0].partition(TIME)[0])
    return len(lines) > 1 or starts_with_its_time or not any(map(is_made_up, tokens_in(text)))
