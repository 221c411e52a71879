"""Working out what picks out one instance's containers."""

from __future__ import annotations

import glob
import os

from outlast.context.observer import HostState
from outlast.init.draft.guess import Guess, with_placeholders
from outlast.init.draft.watching import Lifecycle
from outlast.judge.noise import NAME
from outlast.model.containers import Container


def of_instance(lifecycle: Lifecycle, name: str) -> list[Container]:
    """The containers that have the instance's name in their own, or in a label."""
    return [
        container
        for container in _new(lifecycle.empty, lifecycle.having(name))
        if any(name in text for text in (container.name, *container.labels.values()))
    ]


def _new(before: HostState, after: HostState) -> list[Container]:
    return [container for key, container in after.snapshot.containers.items() if key not in before.snapshot.containers]


def guess(lifecycle: Lifecycle) -> Guess:
    first, second = (of_instance(lifecycle, name) for name in lifecycle.names)
    if not first or not second:
        if _new(lifecycle.one_made, lifecycle.having(lifecycle.second)):
            reason = "`create` makes a container, but no label or name ties it to the instance, so none is checked."
            return Guess("containers", None, reason)
        return Guess("containers", None, "No instance had a Docker container of its own, so there is no `containers`.")
    labels = set.intersection(
        *(_naming_labels(lifecycle, container, lifecycle.first) for container in first),
        *(_naming_labels(lifecycle, container, lifecycle.second) for container in second),
    )
    if labels:
        key, value = min(labels, key=lambda label: (label[1] != NAME, len(label[0]), label))
        return Guess("containers", {"labels": {key: value}}, "Each container of an instance had this label.")
    names = [
        glob.escape(container.name).replace(name, NAME)
        for name, containers in zip(lifecycle.names, (first, second), strict=True)
        for container in containers
        if name in container.name
    ]
    if not names:
        return Guess("containers", None, "An instance's containers share no label and no name, so none is checked.")
    reason = "No label on all of an instance's containers had its name, but their own names had it."
    return Guess("containers", {"names": _pattern_for(names)}, reason)


def _naming_labels(lifecycle: Lifecycle, container: Container, name: str) -> set[tuple[str, str]]:
    return {
        (key, with_placeholders(value, name, lifecycle.home))
        for key, value in container.labels.items()
        if name in value
    }


def _pattern_for(names: list[str]) -> str:
    """On each side of the instance's name, keep what all have in common, up to a whole word."""
    befores, afters = zip(*(name.split(NAME, 1) for name in names), strict=True)
    return _common_start([before[::-1] for before in befores])[::-1] + NAME + _common_start(list(afters))


def _common_start(texts: list[str]) -> str:
    if len(set(texts)) == 1:
        return texts[0]
    common = os.path.commonprefix(texts)  # noqa: RUF071
    while common[-1:].isalnum():
        common = common[:-1]
    return f"{common}*"
