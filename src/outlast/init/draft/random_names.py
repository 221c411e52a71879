"""Keeping a name that the tool has made up, such as `out-x3k9q2.log`, out of a draft.

A draft is guessed on one host and tried on another. A pattern that fits no file on the second is of the first alone.
"""

from __future__ import annotations

import fnmatch
import posixpath
import re

from outlast.init.draft.checking import AfterReboot
from outlast.init.draft.guess import Guess, path_in_profile
from outlast.init.draft.watching import Lifecycle
from outlast.judge import noise


def out_of(guess: Guess, lifecycle: Lifecycle, seen: AfterReboot) -> Guess:
    """`guess` is `ignore`, which gets a wildcard for what differs, or `state`, which takes no pattern."""
    written = lifecycle.asked_again.footprint.files
    first = _with_folders({path_in_profile(path, lifecycle.names, lifecycle.home) for path in written})
    second = _with_folders({path_in_profile(path, [seen.name], seen.home) for path in seen.written})
    patterns = []
    for pattern in guess.value or []:
        like = [path for path in second - first if posixpath.dirname(path) == posixpath.dirname(pattern)]
        is_a_file = any(fnmatch.fnmatchcase(path, pattern) for path in first)
        if not is_a_file or any(fnmatch.fnmatchcase(path, pattern) for path in second) or not like:
            patterns.append(pattern)
        elif guess.key == "ignore":
            # Only a file of the same kind can show what is random, or a log's pattern could take in state.
            same_kind = [path for path in like if posixpath.splitext(path)[1] == posixpath.splitext(pattern)[1]]
            patterns += [_general(pattern, same_kind)] if same_kind else []
    return Guess(guess.key, sorted(set(patterns)) or None, guess.reason)


def _general(pattern: str, others: list[str]) -> str:
    """A made-up word may have an underscore at its edge by chance, so that goes into the wildcard."""
    general = noise.generalise(pattern.replace("*", "0"), others)
    return re.sub(r"_*\*_*", "*", general)


def _with_folders(paths: set[str]) -> set[str]:
    return {path.rsplit("/", depth)[0] for path in paths for depth in range(path.count("/") + 1)}
