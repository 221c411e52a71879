"""Running one probe, once or over time."""

from __future__ import annotations

import inspect
import sys
import time

from outlast.context.context import Context
from outlast.context.vocabulary.options import ProbeOptions
from outlast.errors import Failed, Inconclusive, NotApplicable
from outlast.files.calls import Call, Options

POLL_S = 0.1


def options_of(context: Context, call: Call) -> ProbeOptions:
    options = call.options(context.tool.values())
    assert isinstance(options, ProbeOptions)
    return options


def invoke(context: Context, call: Call, options: Options) -> object:
    """Call the function of a step or probe."""
    context.call = call
    function = call.definition.function
    if not call.definition.is_built_in:
        require_assertions()
    result = function(context, options) if call.definition.takes_options else function(context)
    if inspect.iscoroutine(result):
        import asyncio  # It is slow to import, and few suites need it.

        result = asyncio.run(result)
    if inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result):
        raise Inconclusive(f"'{call.definition.name}' returned {type(result).__name__}, so its checks never ran")
    return result


def require_assertions() -> None:
    """Call this before a suite's own Python code is run."""
    if sys.flags.optimize:
        raise Inconclusive("Python is skipping every `assert`, so this check cannot fail; unset PYTHONOPTIMIZE")


def with_nested(context: Context, call: Call) -> list[Call]:
    """The probe, and all the probes that it is made of."""
    calls = [call]
    if call.definition.options.nested is not Options.nested:
        for group in context.vocabulary.nested_calls(call, options_of(context, call)):
            for inner in group:
                calls += with_nested(context, inner)
    return calls


def is_runtime(context: Context, call: Call) -> bool:
    return any(part.definition.runtime for part in with_nested(context, call))


def host_side_first(context: Context, calls: list[Call]) -> list[Call]:
    """A runtime probe can repair damage, so the host-side probes must look before it."""
    return sorted(calls, key=lambda call: is_runtime(context, call))


def run_probe(context: Context, call: Call) -> str:
    """Return what the probe saw. Raises Failed, Inconclusive or NotApplicable."""
    options = options_of(context, call)
    seen = _look_until_it_holds(context, call, options)
    if options.stays:
        seen = _keep_looking(context, call, options, options.stays)
    return seen


def run_probes(context: Context, calls: list[Call]) -> None:
    """Run a nested list, up to the first probe that does not hold. It is not applicable if none of them applies."""
    not_applicable: dict[str, NotApplicable] = {}
    has_checked = False
    for call in host_side_first(context, calls):
        try:
            run_probe(context, call)
        except NotApplicable as reason:
            not_applicable[call.definition.name] = reason
        else:
            has_checked = True
    if not has_checked:
        raise next(iter(not_applicable.values()))
    for name, why in not_applicable.items():
        note_not_applicable(context, name, why)


def note_not_applicable(context: Context, name: str, reason: NotApplicable) -> None:
    context.note(f"`{name}` was not checked: {reason}")


def _look(context: Context, call: Call, options: ProbeOptions) -> str:
    try:
        seen = invoke(context, call, options)
    finally:
        if call.definition.runtime:
            context.look_again()
    if seen is False:
        raise Failed("the probe returned False")
    return seen if isinstance(seen, str) else ""


def _look_until_it_holds(context: Context, call: Call, options: ProbeOptions) -> str:
    if not options.eventually:
        return _look(context, call, options)
    deadline = context.waiter.now() + options.eventually
    while True:
        try:
            return _look(context, call, options)
        except (AssertionError, Inconclusive) as error:
            if context.waiter.now() >= deadline:
                _add_to_message(error, f"after {options.eventually:g}s")
                raise
        _pause(context)


def _keep_looking(context: Context, call: Call, options: ProbeOptions, seconds: float) -> str:
    began = time.monotonic()
    context.snapshots.first_look = context.now
    try:
        while True:
            _pause(context)
            seen = _look(context, call, options)
            if time.monotonic() >= began + seconds:
                return seen
    except AssertionError as error:
        _add_to_message(error, f"it held for only {time.monotonic() - began:.1f}s of {seconds:g}s")
        raise
    finally:
        context.snapshots.first_look = None


def _pause(context: Context) -> None:
    context.waiter.pause(POLL_S)
    context.look_again()


def _add_to_message(error: Exception, remark: str) -> None:
    error.args = (f"{error} ({remark})",)
