"""What the reference runs left on the host, as probes that must pass after a fault too."""

from __future__ import annotations

import fnmatch
import re

from outlast.context import loss
from outlast.model.events import Recorded
from outlast.redact import MASK
from outlast.sweep.patterns import NAME, generalise
from outlast.sweep.phases import Item
from outlast.sweep.recording import name_in_manifest, with_placeholders

DOCKER_COUNTS = ("number of containers", "number of volumes", "number of networks")  # These are probes' ids.
MOST_FILES = 30
MOST_WORDS = 12
# A number, an id or a time differs after a fault with no harm done. A word or an instance's name does not.
# A word that follows "{{ " is a part of our own placeholder, and is not in the file.
WORD = re.compile(rf"(?<![\w$])(?<!\{{\{{ )(?:n?{re.escape(NAME)}|[A-Za-z]{{4,}})(?!\w)")

Listing = list[tuple[str, str]]  # This has each file's path and text. Paths that held secrets may be the same.


def probes(recordings: list[Recorded]) -> list[Item]:
    """Each of the recordings is of a verb that has exited 0, for the first time or for the second."""
    found: list[Item] = []
    for kind in recordings[0].after.counts:
        counts = [recorded.after.counts[kind] for recorded in recordings]
        found.append({"census": {"id": f"number of {kind}", "of": kind, "least": min(counts), "most": max(counts)}})
    for options in _file_counts([_files(recorded) for recorded in recordings]):
        found.append({"census": {"id": f"file {len(found)}", **options}})
    return found


def lasting_files(recordings: list[Recorded]) -> list[dict[str, object]]:
    """Return the options of a `census` probe for each file that should still be there after a boot."""
    listings = [
        [(path, text) for path, text in _files(recorded) if loss.is_meant_to_last(path, len(text))]
        for recorded in recordings
    ]
    return _file_counts(listings)


def _file_counts(listings: list[Listing]) -> list[dict[str, object]]:
    found = []
    others = [path for path, _ in listings[-1]]
    patterns = dict.fromkeys(generalise(path, others) for path, _ in listings[0])
    for pattern in list(patterns)[:MOST_FILES]:
        texts = [[text for path, text in files if fnmatch.fnmatchcase(path, pattern)] for files in listings]
        counts = [len(matching) for matching in texts]
        if min(counts):
            census: dict[str, object] = {"of": "files", "matching": pattern, "least": min(counts)}
            # A wildcard may also match a draft that a killed verb has left, which does no harm.
            census |= {"most": max(counts)} if "*" in pattern and not pattern.endswith("*") else {}
            words = _common_words([text for matching in texts for text in matching])
            found.append(census | ({"contains": words} if words else {}))
    return found


def _files(recorded: Recorded) -> Listing:
    return [
        (name_in_manifest(path.replace(recorded.home, "~", 1), recorded), with_placeholders(text, recorded))
        for path, text in recorded.after.files.items()
        if not loss.BACKUP.search(path) and not loss.LOG.search(path)
    ]


def _common_words(texts: list[str]) -> list[str]:
    first, *others = (WORD.findall(text.replace(MASK, " ").replace("${{ home }}", " ")) for text in texts)
    return [word for word in dict.fromkeys(first) if all(word in other for other in others)][:MOST_WORDS]
