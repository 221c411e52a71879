"""What it means for an instance to work, and waiting until it does.

It works if the profile's `works` hold, or else a default that fits the profile.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeVar

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.vocabulary import probing
from outlast.errors import Failed, Inconclusive, NotApplicable
from outlast.files.calls import Call, Vocabulary
from outlast.files.document import Place
from outlast.files.profile import Profile
from outlast.model.commands import Invocation

START_LIMIT_S = 30.0  # A service gets this long to start working.
POLL_S = 0.5  # Each look may run the tool, so looks are further apart than those of `eventually`.

Limit = Callable[[], float]
Seen = TypeVar("Seen")


def probes_of(profile: Profile, vocabulary: Vocabulary) -> list[Call]:
    vocabulary = vocabulary.unshadowed  # A profile means the same in every scenario.
    if profile.file.works:
        return [vocabulary.call("probe", profile.place.at("works", index)) for index in range(len(profile.file.works))]
    defaults: list[object] = []
    if profile.file.containers:
        defaults.append({"container": "running"})
    if "status" in profile.file.verbs:
        defaults.append({"command": {"verb": "status"}})
    return [vocabulary.call("probe", Place(profile.path, 1, written)) for written in defaults]


def wait_until_working(
    context: Context, name: str, seconds: float | Limit = START_LIMIT_S, from_outside: bool = False
) -> int:
    """Return how many looks it took until `works` held. Raises Failed, Inconclusive or NotApplicable.

    If `seconds` is a function, it is asked before each look, so the limit can follow what the host shows.
    With `from_outside`, the probes that run the tool are left out, unless there are no others.
    """
    limit = seconds if callable(seconds) else lambda: seconds
    calls = probes_of(context.tool.profile, context.vocabulary)
    if not calls:
        raise NotApplicable(f"{context.tool.name} has no `works`, no containers and no `status`")
    if from_outside:
        calls = [call for call in calls if not probing.is_runtime(context, call)] or calls

    def find_problem() -> Exception | None:
        try:
            with context.instances.speaking_of(name), context.checks.running():
                probing.run_probes(context, calls)
        except (AssertionError, Inconclusive) as error:
            return error
        return None

    began = context.waiter.now()
    problem, looks = _look_until(
        context, find_problem, lambda found: found is None or context.checks.has_met_a_hang, limit
    )
    if isinstance(problem, Inconclusive):
        raise problem
    if problem:
        after = f" after {limit():g}s" if limit() and not context.checks.has_met_a_hang else ""
        raise reworded(problem, f"{name} does not work{after}")
    context.instances.starting.discard(name)
    context.history.slowest_return_s = max(context.history.slowest_return_s, context.waiter.now() - began)
    return looks


def run_until_success(context: Context, invocation: Invocation, seconds: float = START_LIMIT_S) -> Command:
    """Ask a starting instance by one command, such as `status`. Return the last run, which may have failed."""
    run = functools.partial(context.commands.run, invocation)
    command, _ = _look_until(context, run, lambda finished: finished.succeeded or finished.timed_out, lambda: seconds)
    context.look_again()
    return command


def _look_until(
    context: Context, look: Callable[[], Seen], is_good: Callable[[Seen], bool], limit: Limit
) -> tuple[Seen, int]:
    """Return what the last look saw, and how many looks there were."""
    began = context.waiter.now()
    looks = 0
    while True:
        looks += 1
        # A look that began in time may end late, so the last one is one that begins after the deadline.
        is_last = context.waiter.now() - began >= limit()
        seen = look()
        if is_good(seen) or is_last:
            return seen, looks
        context.waiter.pause(POLL_S)
        context.look_again()


def reworded(error: Exception, claim: str) -> Failed:
    """The same failure, with a claim in front of its message."""
    if isinstance(error, Failed):
        return Failed(
            f"{claim}: {error}", expected=error.expected, observed=error.observed, is_plain_harm=error.is_plain_harm
        )
    return Failed(f"{claim}: {error}")
