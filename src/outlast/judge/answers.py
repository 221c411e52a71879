"""Whether `status` answers for a dead instance as it does for a live one.

No word has a meaning here. If the live instance gave `status: running, container: 3f2a9c1d77e0`, then

    status: stopped, container: -          differs, because a word has given way to another
    status: running, container: -          is the same, because only an id has gone
    status: running, container: missing    is unclear

The text that the profile's `works` asks of `status` settles what is unclear.
"""

from __future__ import annotations

import functools
import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from outlast.judge import noise
from outlast.model.records import Answer

Reading = Literal["the same", "differs", "unclear"]
UNCLEAR = "`status` says something else than it said of the healthy instance, but it may still call it healthy"
HOW_TO_SETTLE = (
    "give the profile the text that only a healthy one has, as in `works: [command: {verb: status, contains: TEXT}]`"
)

NOISE = "_"
# A symbol such as a tick counts as a word. Punctuation and the lines of a table do not.
WORD = re.compile(r"\w+|[^\x00-\x7f\u2500-\u257f\s]")


def read(answer: Answer, healthy: Sequence[Answer], name: str) -> Reading:
    """`healthy` are answers for the live instance of this name. What differs between them is noise."""
    if all(answer.code != sample.code for sample in healthy):
        return "differs"
    by_claims = _read_claims(answer, healthy[-1])
    if by_claims in ("differs", "the same"):
        return by_claims
    by_words = _read_words(answer.text, [each.text for each in healthy], name)
    # While the text that `works` asks for is still there, other words beside it show nothing.
    return by_words if by_claims is None or by_words == "the same" else "unclear"


def _read_claims(answer: Answer, healthy: Answer) -> Reading | None:
    """They are counted, because an answer may list other instances too."""
    if answer.claims is None or not healthy.claims:
        return None
    if len(answer.claims) < len(healthy.claims):
        return "differs"
    old, new = (Counter(tuple(_plain_words(line)) for line in each.claims or ()) for each in (healthy, answer))
    return "the same" if old <= new else "unclear"


def _read_words(answer: str, healthy: list[str], name: str) -> Reading:
    said = Counter(_words(answer))
    samples = [Counter(_words(sample)) for sample in healthy]
    steady = functools.reduce(operator.and_, samples)
    lost, gained = steady - said, said - functools.reduce(operator.or_, samples)
    lost_words, gained_words = _only_plain(lost), _only_plain(gained)
    if answer.count(name) < min(sample.count(name) for sample in healthy) or (steady and not said):
        return "differs"
    if gained_words:
        return "differs" if lost_words or _has_words_put_into_a_line(answer, healthy[-1]) else "unclear"
    has_lost_a_number = any(word.isdigit() for word in lost)
    says_only_the_name = set(_only_plain(steady)) <= set(_words(name))
    return "unclear" if lost_words or has_lost_a_number or (lost and says_only_the_name) else "the same"


def _has_words_put_into_a_line(answer: str, healthy: str) -> bool:
    """This is how "is running" becomes "is not running"."""
    old, new = ({tuple(_words(line)) for line in text.splitlines()} for text in (healthy, answer))
    return any(Counter(line) < Counter(other) for line in old - new if line for other in new - old)


def _words(text: str) -> list[str]:
    return WORD.findall(noise.mask_output(text, f" {NOISE} "))


def _plain_words(text: str) -> list[str]:
    return _only_plain(_words(text))


def _only_plain(found: Iterable[str]) -> list[str]:
    return [word for word in found if word != NOISE and not word.isdigit()]
