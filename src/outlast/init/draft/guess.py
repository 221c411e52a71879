"""The parts of a draft, and how they are written out."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import yaml

from outlast.files.profile import ProfileFile
from outlast.judge.noise import NAME

WIDTH = 120
LONGEST_INLINE_LIST = 90


@dataclass(frozen=True)
class Guess:
    """One key of the profile. Without a value, only its reason is written."""

    key: str
    value: Any
    reason: str = ""


def profile_text(guesses: Iterable[Guess]) -> str:
    """A later guess takes the place of an earlier one with the same key."""
    by_key = {guess.key: guess for guess in guesses}
    lines = ["version: 1"]
    for key in ProfileFile.keys():  # noqa: SIM118
        if guess := by_key.get(key):
            reason = "".join(letter if letter.isprintable() else " " for letter in guess.reason)
            lines += textwrap.wrap(reason, WIDTH, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)
            if guess.value is not None:
                lines.append(_as_yaml(key, guess.value))
    return "\n".join(lines) + "\n"


def _as_yaml(key: str, value: Any) -> str:
    """A short list of words goes on one line."""
    is_short_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    is_short_list = is_short_list and len(str(value)) <= LONGEST_INLINE_LIST
    style = None if is_short_list else False
    text: str = yaml.safe_dump({key: value}, sort_keys=False, default_flow_style=style, width=1000, allow_unicode=True)
    return text.rstrip("\n")


def with_placeholders(text: str, name: str, home: str) -> str:
    """What was seen of one instance, written so that it fits any."""
    return text.replace(name, NAME).replace(home, "${{ home }}")


def path_in_profile(path: str, names: Iterable[str], home: str) -> str:
    for name in names:
        path = path.replace(name, NAME)
    return "~" + path.removeprefix(home) if path.startswith(f"{home}/") else path
