"""Faults of the Docker engine and its API."""

from __future__ import annotations

import fnmatch
import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from outlast.errors import Inconclusive
from outlast.files.types import Glob, at
from outlast.runtime.command import Trap
from outlast.runtime.context import Context
from outlast.runtime.faults import Fault
from outlast.vocabulary.options import FaultOptions, TrapOptions
from outlast.vocabulary.registration import step


def _api_call(call: str) -> str:
    if not re.fullmatch(r"((GET|POST|PUT|DELETE|HEAD|\*) )?[/*]\S*", call) or re.search(r"(^| )/v1\.", call):
        raise ValueError(f"'{call}' is not a call such as `POST /containers/*/start`, with no version and no query")
    return call


ApiCall = Annotated[Glob, AfterValidator(_api_call)]


def api_pattern(call: str) -> str:
    return fnmatch.translate(call if " " in call else f"* {call}")


def _stop(context: Context) -> None:
    context.host.stop_engine()
    context.look_again()
    if "containers" in context.now.parts:
        raise Inconclusive("the engine still answers")


@step("stop-engine", needs={"engine-faults"})
def stop_engine(context: Context, options: FaultOptions) -> None:
    """Stop the engine, and so its containers, until the fault is lifted."""
    context.look_again()
    if "containers" not in context.now.parts:
        raise Inconclusive("the engine is already down")
    context.faults.add(Fault("the stopped engine", options.id, context.host.start_engine))
    _stop(context)


@step("restart-engine", needs={"engine-faults"})
def restart_engine(context: Context) -> None:
    """Stop the engine and start it again. Restart policies apply; the tool's own processes live on."""
    try:
        _stop(context)
    finally:
        context.host.start_engine()


class BreakApiOptions(TrapOptions):
    main = "call"
    call: ApiCall = Field(description="A method and path such as `POST /containers/*/start`, a path alone, or `*`.")
    action: Literal["fail", "hold"] = Field("fail", description="Answer with an error, or not until lifted.")
    nth: int = Field(1, ge=1, description="Which of the matching calls.")
    onward: bool = Field(False, description="Every later matching call too.")
    when: Literal["before", "after"] = Field("before", description="Before or after the engine acts on it.")
    status: int = Field(500, ge=400, le=599, description="For `fail`: the HTTP status.")
    message: str = Field("injected by outlast", description="For `fail`: the error message.")

    @model_validator(mode="after")
    def _only_for_fail(self) -> Self:
        if self.action == "hold" and (given := self.given("status", "message")):
            raise at(given[0], f"`{given[0]}` has no effect on a call that is held")
        return self


@step("break-api", needs={"api-proxy"})
def break_api(context: Context, options: BreakApiOptions) -> None:
    """Fail or hold a call that the tool makes to the Docker API. Probes and container steps go past it."""
    trap = Trap(api_pattern(options.call), options.action, options.nth, options.onward, options.when)
    trap.status, trap.message = options.status, options.message
    context.trap_api(trap)
    agent = context.host.agent
    what = f"the trap on {options.call}" + f" number {options.nth}" * (options.nth > 1)
    fault = Fault(what, options.id, lambda: agent.call("lift", topic=trap.topic), required=options.required)
    fault.sprung = lambda: bool(trap.calls)
    context.faults.add(fault)
