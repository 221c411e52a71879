"""How a command reports its progress."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from outlast.model.results import Result


@dataclass(frozen=True)
class Progress:
    """How far a session or a sweep has come."""

    done: int
    total: int
    # This returns the running scenarios as they stand. It is a function because it has to read their event logs.
    read_running: Callable[[], list[Result]]
    remark: str = ""  # A sweep says here how much time it has left, and what it has found.


class Listener:
    """A listener that ignores everything. Override the methods that you need.

    Between `session_started` and `session_ended`, calls may come from another thread while pytest captures the
    standard streams. To print during that time, write to a copy of the file descriptor that was made beforehand.
    """

    def warning(self, message: str) -> None:
        """Something is amiss, but the command goes on."""

    def host_chosen(self, description: str, by_auto: bool) -> None:
        """The first scenario is about to start on this kind of host."""

    def session_started(self) -> None:
        """A session, of which a run may have several, or a sweep is about to start."""

    def progressed(self, progress: Progress) -> None:
        """The session is still running. This is called a few times a second."""

    def session_ended(self) -> None:
        """The session is over, whether it finished or broke off."""

    def scenario_ended(self, result: Result) -> None:
        """A scenario has its verdict. The last ones are announced after `session_ended`."""

    def retrying(self, count: int) -> None:
        """This many inconclusive scenarios are about to run again."""

    def recorded(self, verb: str, points: int) -> None:
        """A sweep has found this many points in a verb at which to inject faults."""

    def planned(self, scenarios: int, seconds_left: float) -> None:
        """A sweep has traced every verb. It has this many scenarios so far, and the untried ones need this long."""

    def found(self, sentence: str) -> None:
        """A sweep has confirmed a finding."""

    def explained(self, finding: str, cause: str) -> None:
        """A sweep has proved the cause of a finding, which now has this id."""

    def drafting(self, activity: str) -> None:
        """`init` has begun this part of drafting a profile."""

    def bisected(self, commit: str, mark: str, why: str) -> None:
        """`bisect` has marked a commit as good or bad, or has skipped it."""
