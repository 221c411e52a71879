"""Recognising noise: what differs from one run to the next without meaning anything.

Noise is known in two ways. Comparing two runs shows it whatever it looks like, which is what `generalise` does.
That is not enough, because two runs can fall in the same second, and fresh hosts hand out the same pids. So times, ids
and numbers are also known by their shapes, and those are written down only here.

How much to take for noise depends on what a mistake costs. `has_time` takes anything that may be a time, because its
caller then merely expects less of one value. `is_time` takes only what surely is one, because a drafted profile then
ignores that field for good.
"""

from __future__ import annotations

import glob
import itertools
import re
from collections.abc import Container, Sequence

NAME = "${{ name }}"  # In a manifest or a profile, this placeholder stands for the instance's name.
DAY_S = 86400

DATE = r"\d{4}[-/]\d\d[-/]\d\d"
DATE_IN_WORDS = r"(?:[A-Z][a-z]{2},? +)+\d\d? +(?:[A-Z][a-z]{2} \d{4} )?"  # As in `Mon Jan 2` or `Mon, 2 Jan 2006`.
FRACTION = r"(?:[.,]\d+)?"
OFFSET = r"[+-]\d\d:?\d\d"
UNIT = r"(?:[nuµm]?s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|years?)"
UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
HEX_ID = r"[0-9a-f]{12,}"  # Docker shortens its ids to twelve digits.

POSSIBLE_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d|\b1\d{9,18}\b")
TIMESTAMP = re.compile(
    rf"(?:{DATE}[T ]|{DATE_IN_WORDS})?\d\d:\d\d:\d\d{FRACTION}(?:Z| ?{OFFSET}| [A-Z]{{3,4}})?(?: \d{{4}})?"
)
# Ten digits of seconds, and then perhaps milliseconds, microseconds or nanoseconds.
SINCE_1970 = re.compile(r"(?<![\w.])(\d{10})(?:\d{3}){0,3}(?:\.\d+)?(?!\w)")
# The order matters: the start of `12d3456789abc` would pass for a duration, and a part of a UUID for a short id.
NOISE_IN_OUTPUT = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:{UUID}|{HEX_ID}(?:\.\d+)?)\b",
        rf"{DATE}(?:T(?=\d))?",
        rf"\d\d?:\d\d(?::\d\d{FRACTION})?(?:Z|{OFFSET})?(?!\d)",
        rf"\b(?:(?:less than|about) an? {UNIT}|just now|(?:\d+(?:\.\d+)? ?{UNIT} ?)+)(?![a-z])",
        r"\b(?=[a-f]*\d)[0-9a-f]{8,}(?:\.\d+)?\b",
        r"(?<![a-z])(?:pid|uptime|age|elapsed)\W{1,4}\d+(?:\.\d+)?",
    )
]
# Nobody types a word like this, so a tool has made it up: an id, a key or a digest.
MADE_UP = re.compile(rf"{UUID}|{HEX_ID}|(?<![A-Za-z0-9])(?=[A-Za-z]*\d)[A-Za-z0-9]{{20,}}")
TYPED = re.compile(r"(?:[A-Za-z]|(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+)*+)\d{0,3}|NAME.*")  # A person may type this.
WORD = re.compile(r"[^\W_]+")
# A token is the placeholder, a run of letters and digits, or any other single character.
TOKEN = re.compile(rf"{re.escape(NAME)}|[^\W_]+|.", re.DOTALL)


def has_time(text: str) -> bool:
    """Whether any part of the text may be a date, a time of day or a count of seconds since 1970."""
    return bool(POSSIBLE_TIME.search(text))


def is_time(value: object, now: float) -> bool:
    """Whether the value is a timestamp and nothing else."""
    return bool(str(value)) and not mask_times(str(value), "", now)


def mask_times(text: str, mask: str, now: float) -> str:
    """Mask the timestamps. A bare number counts as one only if it is within a day of `now`."""

    def mask_if_recent(number: re.Match[str]) -> str:
        return mask if abs(int(number[1]) - now) < DAY_S else number[0]

    return SINCE_1970.sub(mask_if_recent, TIMESTAMP.sub(lambda _: mask, text))


def has_id(text: str) -> bool:
    """Whether the text has a hexadecimal id, even inside a word."""
    return bool(re.search(HEX_ID, text))


def possible_ids(text: str) -> set[str]:
    """The words that a tool may have made up as ids: they are long, have a digit, and are no dates."""
    return {word for word in re.findall(r"(?=[\w-]*\d)[\w-]{8,}", text) if not re.match(DATE, word)}


def mask_ids(text: str, mask: str) -> str:
    """Mask each word that is a Docker id, long or short."""
    return re.sub(rf"\b{HEX_ID}\b", lambda _: mask, text)


def mask_pids(text: str, mask: str) -> str:
    """Mask each run of three or more digits, even inside a word, as in `state.tmp412`."""
    return re.sub(r"\d{3,}", lambda _: mask, text)


def mask_ids_and_numbers(text: str, mask: str) -> str:
    """Mask UUIDs, hexadecimal ids and every number that is no part of a word."""
    return re.sub(rf"{UUID}|{HEX_ID}|(?<![A-Za-z0-9])\d+(?![A-Za-z])", lambda _: mask, text)


def mask_output(text: str, mask: str) -> str:
    """Mask the times, durations, ids and pids in what a tool printed. Other numbers stay, such as `ready 0/1`."""
    for pattern in NOISE_IN_OUTPUT:
        text = pattern.sub(lambda _: mask, text)
    return text


def identity(subject: str) -> str:
    """A subject as it is in every run: with NAME for any instance, and `*` for an id or a pid."""
    return mask_pids(mask_ids(re.sub(UUID, "*", re.sub(r"NAME[a-z]\b", "NAME", subject)), "*"), "*")


def mask_random(text: str, mask: str) -> str:
    """Mask each part of a path that looks as if it were drawn by chance, as by `mktemp`."""

    def mask_if_drawn(word: re.Match[str]) -> str:
        pieces = re.split(r"[-_]", word[0])
        is_one_long_draw = len(word[0]) >= 16 and not all(map(TYPED.fullmatch, pieces)) and word[0] != word[0].lower()
        if is_one_long_draw and "NAME" not in word[0]:
            return mask
        return re.sub(r"[A-Za-z0-9]{6,}", lambda piece: piece[0] if TYPED.fullmatch(piece[0]) else mask, word[0])

    text = re.sub(r"(?<![A-Za-z])tmp\.?\w{6,10}(?!\w)", lambda _: f"tmp{mask}", re.sub(UUID, lambda _: mask, text))
    return mask_pids(re.sub(r"[A-Za-z0-9_-]{6,}", mask_if_drawn, mask_ids(text, mask)), mask)


def shape_of(subject: str) -> str:
    """Like `identity`, but it takes more for random. That would be too wide for a waiver, and suits an id."""
    # A mask that is there already may lie in the middle of such a part.
    return re.sub(r"\*+", "*", mask_random(identity(subject).replace("*", "0000"), "*"))


def are_alike(subject: str, other: str) -> bool:
    """Whether two subjects differ only by chance.

    One in ten draws of six characters looks like a word. So a part counts as drawn if it looks so in either subject,
    and has the same length in both.
    """

    def is_one_draw(ours: str, theirs: str) -> bool:
        return len(ours) == len(theirs) and (shape_of(ours), shape_of(theirs)) != (ours, theirs)

    if shape_of(subject) == shape_of(other):
        return True
    pairs = itertools.zip_longest(parts_of(identity(subject)), parts_of(identity(other)), fillvalue="")
    return all(ours == theirs or is_one_draw(ours, theirs) for ours, theirs in pairs)


def words_of(text: str) -> list[str]:
    """The runs of letters and digits."""
    return WORD.findall(text)


def parts_of(name: str) -> list[str]:
    """Its UUIDs, its runs of letters and digits, and each other character."""
    return re.findall(rf"{UUID}|[^\W_]+|.", name, re.DOTALL)


def may_be_random(part: str) -> bool:
    """Whether it has a digit, or letters of both cases as the names that `mktemp` makes have."""
    is_in_mixed_case = not (part.islower() or part.isupper() or part.istitle())
    return part[0].isalnum() and (is_in_mixed_case or any(letter.isdigit() for letter in part))


def shape(name: str, steady_words: Container[str]) -> str:
    """Put `*` for each word of a name that is not steady, and for whatever may be a pid or an id."""
    masked = WORD.sub(lambda word: word[0] if word[0] in steady_words else "*", name)
    return mask_pids(mask_ids(masked, "*"), "*")


def generalise(text: str, others: Sequence[str]) -> str:
    """Return a glob for `text` that also matches the most similar of `others`.

    For example, `a.tmp-x1` and `a.tmp-y2` give `a.tmp-*`.
    """
    if text in others or not others:
        return glob.escape(text)
    tokens = TOKEN.findall(text)
    head, tail = max((_shared_ends(tokens, TOKEN.findall(other)) for other in others), key=sum)
    prefix = "".join(tokens[:head])
    suffix = "".join(tokens[len(tokens) - tail :])
    return f"{glob.escape(prefix)}*{glob.escape(suffix)}"


def for_a_later_run(text: str, others: Sequence[str]) -> str:
    """Like `generalise`. But two runs may share a pid or a second that a third has not, so long numbers go too."""
    return mask_pids(generalise(text, others), "*")


def _shared_ends(ours: list[str], theirs: list[str]) -> tuple[int, int]:
    """Return how many tokens the two share at the start, and how many of the rest they share at the end."""
    head = _shared_start(ours, theirs)
    tail = _shared_start(ours[head:][::-1], theirs[head:][::-1])
    return head, tail


def _shared_start(ours: list[str], theirs: list[str]) -> int:
    count = 0
    for our_token, their_token in zip(ours, theirs, strict=False):
        if our_token != their_token:
            break
        count += 1
    return count
