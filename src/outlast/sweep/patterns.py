"""Turning what two recordings saw into patterns that will also match a third."""

from __future__ import annotations

import glob
import re

NAME = "${{ name }}"  # In a manifest, this placeholder stands for the instance's name.
# A token is the placeholder, a run of letters and digits, or any other single character.
TOKEN = re.compile(rf"{re.escape(NAME)}|[^\W_]+|.")


def generalise(text: str, others: list[str]) -> str:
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
