"""Faults of the Docker engine and its API."""

from __future__ import annotations

import fnmatch
import re
import signal
import threading
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.traps import Trap
from outlast.context.vocabulary.options import FaultOptions, TrapOptions
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive
from outlast.files.types import Glob, at
from outlast.model.commands import Sprung, TrapRule


def _check_api_call(call: str) -> str:
    well_formed = re.fullmatch(r"((GET|POST|PUT|DELETE|HEAD|\*) )?[/*]\S*", call)
    has_version = re.search(r"(^| )/v1\.", call)
    if not well_formed or has_version:
        raise ValueError(f"'{call}' is not a call such as `POST /containers/*/start`, with no version and no query")
    return call


ApiCall = Annotated[Glob, AfterValidator(_check_api_call)]


def api_pattern(call: str) -> str:
    """A trap's pattern for this call. A path alone stands for every method."""
    return fnmatch.translate(call if " " in call else f"* {call}")


def _engine_answers(context: Context) -> bool:
    context.look_again()
    return context.now.has("containers")


def _stop(context: Context) -> None:
    context.host.stop_engine()
    if _engine_answers(context):
        raise Inconclusive("the engine still answers")


@step("stop-engine", needs={"engine-faults"})
def stop_engine(context: Context, options: FaultOptions) -> None:
    """Stop the engine, and so its containers, until the fault is lifted."""
    if not _engine_answers(context):
        raise Inconclusive("the engine is already down")
    context.faults.add(Fault("the stopped engine", options.id, context.host.start_engine))
    _stop(context)


@step("restart-engine", needs={"engine-faults"})
def restart_engine(context: Context) -> None:
    """Stop the engine and start it again. Restart policies apply; the tool's own processes live on."""
    if not context.tool.profile.file.containers:
        context.note(f"{context.tool.name} has no `containers`, so the engine's restart may not have touched it")
    try:
        _stop(context)
    finally:
        context.host.start_engine()


class BreakApiOptions(TrapOptions):
    main = "call"
    call: ApiCall = Field(description="A method and path such as `POST /containers/*/start`, a path alone, or `*`.")
    action: Literal["fail", "hold", "drop"] = Field(
        "fail", description="Answer with an error; or not until lifted; or close the connection with no answer."
    )
    nth: int = Field(1, ge=1, description="Which of the matching calls.")
    onward: bool = Field(False, description="Every later matching call too.")
    when: Literal["before", "after"] = Field("before", description="Before or after the engine acts on it.")
    status: int = Field(500, ge=400, le=599, description="For `fail`: the HTTP status.")
    message: str = Field("injected by outlast", description="For `fail`: the error message.")
    in_helpers: bool = Field(False, description="Also count and target the calls that the profile's `helpers` make.")

    @model_validator(mode="after")
    def _check_only_for_fail(self) -> Self:
        if self.action != "fail" and (given := self.given("status", "message")):
            raise at(given[0], f"`{given[0]}` has no effect on a call that is held or dropped")
        return self


@step("break-api", needs={"api-proxy"})
def break_api(context: Context, options: BreakApiOptions) -> None:
    """Fail or hold a call that the tool makes to the Docker API. Probes, stand-ins and container steps go past it."""
    rule = TrapRule(
        api_pattern(options.call),
        action="hold" if context.curing.has("stop") else options.action,
        nth=options.nth,
        onward=options.onward,
        when=options.when,
        in_helpers=options.in_helpers,
        status=options.status,
        message=options.message,
    )

    def spring(caught: Sprung) -> None:
        trap.caught.append(caught)
        if options.action != "hold" and len(trap.caught) == 1:
            words = "Docker answers with an error" if options.action == "fail" else "Docker's answer is lost"
            strike = context.tracer.note_strike("refusal", words, caught.call if options.when == "before" else None)
            strike.refused = caught.call
            if context.curing.has("stop"):
                threading.Thread(
                    target=stop_the_verb
                ).start()  # The thread that brings notices must not call the agent.

    def stop_the_verb() -> None:
        context.commands.of_steps[-1].signal(signal.SIGKILL)
        trap.lift()

    trap = Trap(rule, spring)
    context.proxy.set_trap(trap)
    what = f"the trap on {options.call}"
    if options.nth > 1:
        what += f" number {options.nth}"
    context.faults.add(Fault(what, options.id, trap.lift, sprung=lambda: bool(trap.calls), required=options.required))
