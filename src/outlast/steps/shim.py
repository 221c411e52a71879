"""The `shim` step: a helper program that misbehaves on some calls."""

from __future__ import annotations

import json
import shlex
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Inconclusive
from outlast.files.types import Pattern, at
from outlast.runtime.context import Context
from outlast.runtime.faults import Fault
from outlast.vocabulary.options import TrapOptions
from outlast.vocabulary.registration import step

JUNK = "\x1b[31m}{ \ufffd <html>this is not the answer</html>\n"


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
    ignore_term: bool = Field(False, description="Ignore SIGTERM.")
    fork: bool = Field(False, description="Also leave a child, in a session of its own, that holds the pipes.")

    @model_validator(mode="after")
    def _exit_has_an_effect(self) -> Self:
        if self.given("exit") and self.action not in ("fail", "junk"):
            raise at("exit", f"`exit` has no effect with `{self.action}`")
        return self

    def rule(self, marker: str) -> dict[str, Any]:
        failing = self.action == "fail"
        return {
            "args": self.args,
            "action": "pass" if self.action == "hold-pipes" else self.action,
            "hold_pipes": self.fork or self.action == "hold-pipes",
            "ignore_term": self.ignore_term,
            "exit": int(failing) if self.exit is None else self.exit,
            "stdout": JUNK * (self.action == "junk") if self.stdout is None else self.stdout,
            "stderr": f"{self.program}: injected by outlast\n" * failing if self.stderr is None else self.stderr,
            "held": f"{marker}.held",
            "witness": f"{marker}.sprung",
        }


@step("shim")
def shim(context: Context, options: ShimOptions) -> None:
    """Make a helper program hang, fail, print junk or hold the pipes, on the calls that match."""
    host = context.host
    real = host.agent.call("which", program=options.program, path=context.tool.search_path)
    if not real:
        raise Inconclusive(f"there is no {options.program} on the tool's PATH to put a shim before")
    rules: list[dict[str, Any]] = context.kept.setdefault(("shim", options.program), [])
    rule = options.rule(f"{host.work}/shimmed/{len(context.faults)}")

    def install() -> None:
        settings = json.dumps({"real": real, "rules": rules})
        source = Path(__file__).with_name("shim_program.py").read_text()
        script, launcher = f"{host.work}/shimmed/{options.program}", f"{host.work}/shims/{options.program}"
        host.agent.write(script, source.replace('SETTINGS = "{}"', f"SETTINGS = {settings!r}").encode())
        line = shlex.join([host.agent.facts["python"], "-I", "-S", script])
        host.agent.write(launcher, f'#!/bin/sh\nexec {line} "$@"\n'.encode(), 0o755)

    def lift() -> None:
        rules.remove(rule)
        install()
        host.agent.call("remove", path=rule["held"])

    rules.insert(0, rule)
    host.agent.write(rule["held"], b"")
    install()
    fault = Fault(f"the shim on {options.program}", options.id, lift, on_disk=True, required=options.required)
    fault.sprung = lambda: host.agent.read(rule["witness"]) is not None
    context.faults.add(fault)
