"""Working out how to tell that an instance works."""

from __future__ import annotations

import re
from typing import Any

from outlast.init.draft import containers
from outlast.init.draft.guess import Guess
from outlast.init.draft.watching import Lifecycle
from outlast.judge.noise import NAME

# The more telling words come first.
HEALTH_WORDS = ("healthy", "online", "running", "active", "ready", "alive", "up", "started")
SICK_WORD = re.compile(r"\b(errored|failed|stopped|exited|dead|unhealthy|inactive|down|not running)\b", re.IGNORECASE)


def guess(lifecycle: Lifecycle, has_containers: bool, has_own_check: bool) -> Guess:
    """`has_own_check` says that `--works` was given."""
    probes: list[dict[str, Any]] = []
    seen = []
    if has_containers:
        probes += _container_probes(lifecycle)
        seen.append("its containers were in this state")
    elif all(_has_process(lifecycle, name) for name in lifecycle.names):
        probes.append({"process": NAME})
        seen.append("a process had its name")
    if has_own_check:
        probes.append({"command": {"verb": "works"}})
        seen.append("the command of --works exited 0")
    pattern = _healthy_answer(lifecycle)
    probes.append({"command": {"verb": "status", **({"matches": pattern} if pattern else {})}})
    seen.append("`status` exited 0 and said this" if pattern else "`status` exited 0")
    return Guess("works", probes, f"For a new instance, {', and '.join(seen)}.")


def _has_process(lifecycle: Lifecycle, name: str) -> bool:
    """One that had the name only while the instance was being made does not count."""
    state = lifecycle.having(name) if name == lifecycle.second and lifecycle.second_alone else lifecycle.asked_again
    return any(name in process.line for process in state.snapshot.processes.values())


def _container_probes(lifecycle: Lifecycle) -> list[dict[str, Any]]:
    """A container that does one job and exits must not be asked to run."""
    first, second = (containers.of_instance(lifecycle, name) for name in lifecycle.names)
    if all(container.state == "running" for container in first + second):
        return [{"container": "running"}]
    running = [
        {container.name.replace(name, NAME) for container in found if container.state == "running"}
        for name, found in zip(lifecycle.names, (first, second), strict=True)
    ]
    by_name = [{"container": {"state": "running", "matching": name}} for name in sorted(set.intersection(*running))]
    return by_name or [{"container": "present"}]


def _healthy_answer(lifecycle: Lifecycle) -> str | None:
    """A pattern that the answers for both instances have, and the answer for an instance that is not there lacks."""
    words = [
        found[0]
        for word in HEALTH_WORDS
        if (found := re.search(rf"\b{word}\b", _said(lifecycle, lifecycle.first), re.IGNORECASE))
    ]
    wordings = [rf"(?<!not )\b{word}\b" for word in words]
    # A `status` that lists every instance has the word for the others too.
    lists_all = lifecycle.second in _said(lifecycle, lifecycle.first)
    on_its_line = [f"{NAME}.*{wording}" for wording in wordings] + [f"{wording}.*{NAME}" for wording in wordings]
    patterns = [*on_its_line, *wordings] if lists_all else wordings
    unknown_succeeds = lifecycle.answers[lifecycle.unknown].succeeded
    if unknown_succeeds:
        patterns.append(NAME)

    def holds_for(pattern: str, name: str) -> bool:
        return bool(re.search(pattern.replace(NAME, name), _said(lifecycle, name)))

    for pattern in patterns:
        fits_a_stranger = unknown_succeeds and holds_for(pattern, lifecycle.unknown)
        if all(holds_for(pattern, name) for name in lifecycle.names) and not fits_a_stranger:
            return pattern
    return None


def doubt(lifecycle: Lifecycle) -> str | None:
    """A warning if `status` exits 0 and yet seems to say that a new instance is down."""
    said = _said(lifecycle, lifecycle.first)
    if (sick := SICK_WORD.search(said)) and _healthy_answer(lifecycle) in (None, NAME):
        return f"`status` said '{sick[0]}' of a new instance; if it is not meant to, `works` will not notice that"
    return None


def _said(lifecycle: Lifecycle, name: str) -> str:
    answer = lifecycle.answers[name]
    return f"{answer.stdout.text}\n{answer.stderr.text}"
