"""The `shim` step: a helper program that misbehaves on some calls."""

from __future__ import annotations

import dataclasses
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.shims import Misbehaviour
from outlast.context.timeline import StrikeKind
from outlast.context.vocabulary.options import TrapOptions
from outlast.context.vocabulary.registration import step
from outlast.files.types import Pattern, at

JUNK = "\x1b[31m}{ \ufffd <html>this is not the answer</html>\n"
# This is what the shim does after it has printed, for each action.
ENDINGS: dict[str, Literal["exit", "hang", "pass"]] = {
    "fail": "exit",
    "junk": "exit",
    "hang": "hang",
    "hold-pipes": "pass",
}
MISBEHAVIOURS = {"fail": "fail", "junk": "print junk", "hang": "hang", "hold-pipes": "hold its pipes"}


class ShimOptions(TrapOptions):
    main = "program"
    program: str = Field(pattern=r"^[^/\s]+$", description="A program that the tool finds on PATH.")
    args: Pattern = Field("", description="A regular expression to find in its arguments. Other calls pass through.")
    action: Literal["fail", "hang", "junk", "hold-pipes"] = Field(
        "fail", description="Exit 1; hang until lifted; print junk and exit 0; or work, but leave a child on its pipes."
    )
    exit: int | None = Field(None, ge=0, le=255, description="For `fail` and `junk`: another exit code.")
    stdout: str | None = Field(None, description="What to print.")
    stderr: str | None = Field(None, description="What to print on standard error.")
    run_first: bool = Field(False, description="For `junk`: run the real program, and replace only its stdout.")
    ignore_term: bool = Field(False, description="Ignore SIGTERM.")
    fork: bool = Field(False, description="Also leave a child, in a session of its own, that holds the pipes.")
    in_helpers: bool = Field(False, description="Also count and target the calls that the profile's `helpers` make.")

    @model_validator(mode="after")
    def _check_exit_has_an_effect(self) -> Self:
        if self.given("exit") and self.action not in ("fail", "junk"):
            raise at("exit", f"`exit` has no effect with `{self.action}`")
        if self.run_first and (self.action != "junk" or self.given("exit")):
            raise at("run-first", "`run-first` goes with `junk`, and keeps the real program's exit code")
        return self

    def misbehaviour(self) -> Misbehaviour:
        exit_code, stdout, stderr = 0, "", ""
        if self.action == "fail":
            exit_code, stderr = 1, f"{self.program}: injected by outlast\n"
        if self.action == "junk":
            stdout = JUNK
        return Misbehaviour(
            args=self.args,
            action=ENDINGS[self.action],
            exit=exit_code if self.exit is None else self.exit,
            stdout=stdout if self.stdout is None else self.stdout,
            stderr=stderr if self.stderr is None else self.stderr,
            hold_pipes=self.fork or self.action == "hold-pipes",
            ignore_term=self.ignore_term,
            run_first=self.run_first,
            in_helpers=self.in_helpers,
        )


@step("shim")
def shim(context: Context, options: ShimOptions) -> None:
    """Make a helper program hang, fail, print junk or hold the pipes, on the calls that match."""
    misbehaviour = options.misbehaviour()
    if context.curing.has("stop"):
        misbehaviour = dataclasses.replace(misbehaviour, action="kill")
    added = context.shims.add(options.program, misbehaviour)
    kind: StrikeKind = "refusal" if options.action == "fail" else "deceit"
    context.tracer.note_strike(kind, f"`{options.program}` is made to {MISBEHAVIOURS[options.action]}")
    fault = Fault(
        f"the shim on {options.program}",
        options.id,
        undo=lambda: context.shims.remove(added),
        on_disk=True,
        sprung=lambda: context.shims.was_called(added),
        required=options.required,
    )
    context.faults.add(fault)
