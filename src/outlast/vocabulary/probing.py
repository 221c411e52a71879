"""Asking one probe, once or over time."""

from __future__ import annotations

import time

from outlast.errors import Failed, Inconclusive, NotApplicable
from outlast.files.calls import Call
from outlast.runtime.context import Context
from outlast.vocabulary.options import ProbeOptions

POLL_S = 0.1


def options_of(context: Context, call: Call) -> ProbeOptions:
    options = call.options(context.tool.values())
    assert isinstance(options, ProbeOptions)
    return options


def invoke(context: Context, call: Call, options: object) -> object:
    function = call.definition.function
    return function(context, options) if call.definition.takes_options else function(context)


def with_nested(context: Context, call: Call) -> list[Call]:
    groups = (
        context.vocabulary.nested_calls(call, options_of(context, call)) if call.definition.name == "one-of" else []
    )
    return [call, *(deep for group in groups for inner in group for deep in with_nested(context, inner))]


def is_runtime(context: Context, call: Call) -> bool:
    return any(one.definition.runtime for one in with_nested(context, call))


def ask(context: Context, call: Call) -> str:
    """What the probe saw. Raises Failed, Inconclusive or NotApplicable."""
    options = options_of(context, call)

    def look() -> str:
        context.call = call
        try:
            seen = invoke(context, call, options)
        finally:
            if call.definition.runtime:
                context.look_again()
        if seen is False:
            raise Failed("the probe returned False")
        return seen if isinstance(seen, str) else ""

    def again() -> None:
        context.wait_for(lambda: False, POLL_S)
        context.look_again()

    deadline = time.monotonic() + (options.eventually or 0)
    while True:
        try:
            seen = look()
            break
        except (AssertionError, Inconclusive) as error:
            if time.monotonic() >= deadline:
                raise _noted(error, f"after {options.eventually:g}s" if options.eventually else "") from None
        again()
    if options.stays:
        began, context.first_look = time.monotonic(), context.now
        try:
            while time.monotonic() < began + options.stays:
                again()
                seen = look()
        except AssertionError as error:
            raise _noted(error, f"it held for only {time.monotonic() - began:.1f}s of {options.stays:g}s") from None
        finally:
            context.first_look = None
    return seen


def ask_all(context: Context, calls: list[Call]) -> None:
    """Ask a nested list in order, host-side probes first. It is not applicable only if none of them applies."""
    reasons = []
    for call in sorted(calls, key=lambda call: is_runtime(context, call)):
        try:
            ask(context, call)
        except NotApplicable as error:
            reasons.append(error)
    if len(reasons) == len(calls):
        raise reasons[0]


def _noted(error: Exception, note: str) -> Exception:
    if note:
        error.args = (f"{error} ({note})",)
    return error
