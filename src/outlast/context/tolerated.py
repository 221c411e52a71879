"""Keeping track of whether a scenario has accepted a failure from a tool that it has never seen work."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Ran = Literal["status", "status with arguments", "another command"]


@dataclass(frozen=True)
class ToolRun:
    """One run of the tool that ended as its step or probe allowed."""

    build: str | None  # This names a build of the profile, or is None for the executable under test.
    ran: Ran
    succeeded: bool
    any_failure_would_do: bool  # It had `exit: any` or `exit: nonzero`.


class ToleratedFailures:
    """A tool that cannot even start fails every command and deletes nothing, so it would pass many a guard."""

    def __init__(self) -> None:
        self._runs: list[ToolRun] = []

    def add(self, run: ToolRun) -> None:
        self._runs.append(run)

    def builds_in_doubt(self) -> list[str | None]:
        """The builds whose `status` must still be seen to work on a healthy instance."""
        builds = dict.fromkeys(run.build for run in self._runs)
        return [build for build in builds if _in_doubt([run for run in self._runs if run.build == build])]


def _in_doubt(runs: list[ToolRun]) -> bool:
    successes = [run for run in runs if run.succeeded]
    failures = [run for run in runs if not run.succeeded]
    if any(run.ran != "another command" for run in failures):
        return not any(run.ran == "status" for run in successes)
    return not successes and any(run.any_failure_would_do for run in failures)
