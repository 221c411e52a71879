"""Reading what a tool's `status` says, by comparing it with what the tool said of a healthy instance.

A claim is a word such as "running" that is not negated, and is neither a wish nor about something else. A denial is a
word such as "exited". Both are counted, because an answer may list other instances, or a desired state beside the
actual one. If the healthy instance gave `status: running, container: 3f2a9c1d77e0`, then

    status: stopped, container: -          drops the claim
    status: running, container: -          keeps it
    status: running, container: missing    is unclear
"""

from __future__ import annotations

import functools
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from outlast.context import noise

Reading = Literal["keeps the claim", "drops the claim", "unclear"]

WORD = re.compile(r"\w+|[^\w\s]")
HEALTHY = r"running|up|online|healthy|active|ready|started|alive|live|ok|serving|listening|available|yes|true"
CLAIM = re.compile(rf"(?<![\w/.-])(?:{HEALTHY})(?![\w/-])|[✓✔✅🟢]")
DENIAL = re.compile(
    r"\b(?:stopp(?:ed|ing)|exited|dead|died|down|offline|unhealthy|inactive|fail(?:ed|ing|ure)|error(?:ed)?|crashed"
    r"|killed|terminated|halted|aborted|paused|suspended|power(?:ed )?off|shut ?off|off|missing|gone|removed|deleted"
    r"|absent|lost|stale|broken|degraded|unknown|unreachable|unavailable|unable|cannot|not|no|false)\b"
    r"|n't\b|\b0/[1-9]|[✗✘❌🔴]"
)
NEGATED_BEFORE = re.compile(r"(?:\b(?:not|no|never|0)|n't)[ _](?:(?:yet|longer|currently|be) )?$")
NEGATED_AFTER = re.compile(r"\"? ?[:=]\W*(?:false|no|0)\b")
# One of these, just before a claim, makes it a wish, a memory or a claim about something else.
OTHER_SUBJECT = re.compile(
    r"\b(?:desired|wanted|wants?|target|expected|intended|requested|configured|recorded|should|last|was|autostart"
    r"|daemon|engine|docker|server|gateway|host|api)(?:[^a-z0-9,;]*(?:state|status|is|be))?[^a-z0-9,;]*$"
)
STATE_LABEL = re.compile(r"(?:status|state|health|phase)\W*$")
TABLE_HEADING = re.compile(r"(?=.*\b(?:NAMES?|ID)\b)[^a-z0-9:=]+")
BLANKS = {"_", "none", "null", "nil"}  # The first stands for a time or an id.


def claims_health(answer: str, healthy_samples: Sequence[str]) -> bool:
    """Whether the answer surely calls the instance healthy, as these samples did. The caller judges the exit code."""
    return read(answer, healthy_samples) == "keeps the claim"


def read(answer: str, healthy_samples: Sequence[str]) -> Reading:
    """What has become of the claim that all these samples made."""
    if not healthy_samples:
        return "unclear"
    claimed = _in_all(healthy_samples, _claims)
    labelled = _in_all(healthy_samples, _labelled_claims)
    new_denials = _denials(answer) - _in_any(healthy_samples, _denials)
    if labelled - _labelled_claims(answer):
        return "drops the claim"
    if claimed - _claims(answer) and (new_denials or not labelled):
        return "drops the claim"
    if new_denials:
        is_qualified = any(_claims(line) and _denials(line) & new_denials for line in answer.splitlines())
        return "drops the claim" if not claimed or (is_qualified and not labelled) else "unclear"
    if not claimed:
        return "unclear"

    lost = _in_all(healthy_samples, _telling_words) - _telling_words(answer)
    gained = _telling_words(answer) - _in_any(healthy_samples, _telling_words)
    if not all(word.isdigit() for word in lost) or "0" in gained:
        return "unclear"
    return "keeps the claim" if labelled or all(word.isdigit() for word in gained) else "unclear"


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


def _in_all(samples: Sequence[str], count: Callable[[str], Counter[str]]) -> Counter[str]:
    return functools.reduce(operator.and_, map(count, samples))


def _in_any(samples: Sequence[str], count: Callable[[str], Counter[str]]) -> Counter[str]:
    return functools.reduce(operator.or_, map(count, samples))


def _claims(text: str) -> Counter[str]:
    return Counter(word for _, word in _find_claims(text))


def _labelled_claims(text: str) -> Counter[str]:
    """The claims that are given as the state itself, as in `status: running`."""
    return Counter(word for before, word in _find_claims(text) if STATE_LABEL.search(before))


def _find_claims(text: str) -> Iterable[tuple[str, str]]:
    """Yield each claim, after the text that leads up to it on its line."""
    for line in _lines(text):
        for found in CLAIM.finditer(line):
            before = line[: found.start()][-80:]
            is_negated = NEGATED_BEFORE.search(before) or NEGATED_AFTER.match(line, found.end())
            if not is_negated and not OTHER_SUBJECT.search(before):
                yield before, found[0]


def _denials(text: str) -> Counter[str]:
    return Counter(word for line in _lines(text) for word in DENIAL.findall(line))


def _lines(text: str) -> list[str]:
    return [line.lower() for line in text.splitlines() if not TABLE_HEADING.fullmatch(line)]


def _telling_words(text: str) -> Counter[str]:
    return Counter(word for word in _words(text.lower()) if word not in BLANKS and (word.isalnum() or "_" in word))


def _words(text: str) -> list[str]:
    text = noise.mask_output(text, " _ ")
    # A table's rules grow with its widest cell.
    return WORD.findall(re.sub(r"([^\w\s])\1+", r"\1", text))
