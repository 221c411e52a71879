"""Keeping secrets out of what a draft has learnt by watching. A tool may use one as a key, or in a file's name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from outlast.init.draft.guess import Guess
from outlast.redact import MASK, Redactor

# This is a step of a JMESPath query that names a key with a secret in it.
SECRET_KEY = re.compile(rf'(?:^|(?<=[.(]))(?:"[^"$]*{re.escape(MASK)}[^"$]*"|\w*{re.escape(MASK)}\w*)(?=[.\[)])')


def without_secrets(guess: Guess, redactor: Redactor) -> Guess:
    """If the key cannot be written without a secret, it loses its value, and its reason says so."""
    value = guess.value
    if guess.key == "state" and value:
        value = sorted({_above_any_secret(path, redactor) for path in value})
    elif guess.key == "ignore" and value:
        value = sorted({redactor.text(pattern).replace(MASK, "*") for pattern in value})
    elif guess.key == "registry" and isinstance(value, dict):
        value = _registry(value, redactor)
    if any(MASK in redactor.text(text) for text in _texts(value)):
        reason = f"`{guess.key}` is left out, because what was seen of it has a secret in it. Write it yourself."
        return Guess(guess.key, "none" if guess.key == "registry" else None, reason)
    return Guess(guess.key, value, redactor.text(guess.reason))


def _above_any_secret(path: str, redactor: Redactor) -> str:
    before, mask, _ = redactor.text(path).partition(MASK)
    return posixpath.dirname(before) if mask else path


def _registry(keys: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    keys = dict(keys)
    query, count = SECRET_KEY.subn("*", redactor.text(keys.get("entry", "")))
    if count:
        keys["entry"] = f"{query} | [0]"
    if ignored := [field for field in keys.pop("ignore", []) if MASK not in redactor.text(field)]:
        keys["ignore"] = ignored
    return keys


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
