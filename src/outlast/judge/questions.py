"""Putting questions together, so that each is asked once for a tool, and the waivers that settle them."""

from __future__ import annotations

import glob
import hashlib
import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from outlast.judge import noise
from outlast.judge.returning import HOW_IT_RETURNS
from outlast.model.breaches import Breach

CHANGES = "changes to "  # A waiver whose subject starts so settles only the question about a file, and no loss.
FILES = "files"
MOST_IN_A_FOLDER = 3  # More places than this in one folder are named by the folder.
SHORTEST_RANDOM_NAME = 6


def waiver_for(breach: Breach, promise_id: str) -> str:
    """A pattern that also fits the next run, in which a name may have other random parts."""
    parts = noise.parts_of(breach.subject)
    is_random = [len(part) >= SHORTEST_RANDOM_NAME and noise.may_be_random(part) for part in parts]
    general = "".join("*" if random else glob.escape(part) for part, random in zip(parts, is_random, strict=True))
    subject = re.sub(r"\*+", "*", noise.identity(general.replace("[*]", "*")))
    if breach.is_a_question and breach.is_about_a_file:
        return f"data/{CHANGES}{subject}"
    return "recovers" if breach.question == HOW_IT_RETURNS else f"{promise_id}/{subject}"


def topic_of(breach: Breach) -> str:
    """Questions on one topic are one question."""
    return FILES if breach.is_about_a_file else breach.waiver


def id_of(topic: str, tool: str) -> str:
    return f"question-{hashlib.sha256(f'{tool} {topic}'.encode()).hexdigest()[:6]}"


def together(waivers: Iterable[str]) -> list[str]:
    """Put like places together: many files in one folder, and then many such folders in another."""
    found = sorted(set(waivers))
    while True:
        folders = {waiver: _folder_of(waiver) for waiver in found}
        counts = Counter(filter(None, folders.values()))
        crowded = max((each for each in counts if counts[each] > MOST_IN_A_FOLDER), key=len, default=None)
        if crowded is None:
            return found
        found = sorted({crowded if folders[waiver] == crowded else waiver for waiver in found})


def _folder_of(waiver: str) -> str | None:
    """The pattern for all that is beside a file, or beside a folder that is already a pattern."""
    path, in_the_volume, volume = waiver.removeprefix(f"data/{CHANGES}").partition(" in the volume ")
    folder = posixpath.dirname(path.removesuffix("/*"))
    if not waiver.startswith(f"data/{CHANGES}") or (folder in ("", "/", "~") and not volume):
        return None
    return f"data/{CHANGES}{posixpath.join(folder, '*')}{in_the_volume}{volume}"
