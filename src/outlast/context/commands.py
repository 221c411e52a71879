"""Starting a scenario's commands, waiting for them, and finding them again."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Sequence

from outlast.context import output
from outlast.context.command import CANNOT_RUN, Command, name_holders
from outlast.context.event_log import EventLog
from outlast.context.full_disks import FullDisks
from outlast.context.glue import Glue
from outlast.context.secrets import Secrets
from outlast.context.traps import Trap
from outlast.context.waiting import Waiter
from outlast.errors import Inconclusive, unknown
from outlast.hosts.protocol import Host
from outlast.model import events
from outlast.model.commands import Invocation

# The agent may take this long after a command's own limit to report on it.
REPORT_LIMIT_S = 30.0


class Commands:
    def __init__(self, host: Host, log: EventLog, secrets: Secrets, waiter: Waiter) -> None:
        self._host = host
        self._log = log
        self._secrets = secrets
        self._waiter = waiter
        self.full_disks = FullDisks(host)
        self.glue = Glue(host, secrets, self.full_disks)
        self.all: list[Command] = []  # This includes the commands of probes, boots and clean-up.
        self.of_steps: list[Command] = []
        self.last: Command | None = None
        self.by_id: dict[str, Command] = {}
        self.last_seen_running_at = 0.0
        # Each background command that has not been waited for, with the function that judges how it ended.
        self.in_background: dict[Command, Callable[[], str]] = {}
        self._reported: set[Command] = set()
        self._numbers = itertools.count(1)
        self._forgotten_pids: set[int] = set()
        waiter.while_waiting(self.flush)

    def start(self, invocation: Invocation, traps: Sequence[Trap] = (), awaited: str | None = None) -> Command:
        """Start a command, and return at once. See `Command` for `awaited`."""
        file = f"{next(self._numbers):03d}"
        keep = self._bytes_to_keep()
        stdout = output.Capture(self._log.folder / f"{file}.out.txt", self._log.redactor, keep)
        stderr = output.Capture(self._log.folder / f"{file}.err.txt", self._log.redactor, keep)
        command = Command(invocation, stdout, stderr, self._waiter, awaited)
        self.all.append(command)

        for part in invocation.parts:
            self._secrets.note_given(" ".join([*part.argv, *part.env.values(), part.stdin]))
        if self._secrets.watching_arguments:
            traps = [*traps, self._secrets.argument_trap()]
        self._log.write(events.CommandStart(message=str(invocation), file=file, verb=invocation.verb))
        command.start(self._host.agent, traps, self.glue, lambda: self._is_alone(command))
        return command

    def finish(self, command: Command) -> Command:
        """Wait until the command is done. The agent ends it at its limit."""
        if not self._waiter.wait_for(lambda: command.done, time_to_report(command)):
            raise Inconclusive(f"the host did not report on `{command.invocation}`")
        self.last_seen_running_at = time.monotonic()
        self.report(command)
        if command.lost:
            raise Inconclusive(f"`{command.invocation}` could not be followed: {command.lost}")
        return command

    def run(self, invocation: Invocation) -> Command:
        return self.finish(self.start(invocation))

    def report(self, command: Command) -> None:
        """Write how the command ended to the event log, if that has not been done yet."""
        command.flush()
        if command in self._reported:
            return
        self._reported.add(command)
        ending = "was ended at its limit" if command.timed_out else command.ending
        if command.holders:
            ending += f"; its output pipes are held by {name_holders(command.holders)}"
        file = command.stdout.path.name.partition(".")[0]
        self._log.write(events.CommandEnd(message=ending, file=file, code=command.code, tail=command.tail()))

    def note_step(self, command: Command, step_id: str | None) -> None:
        """Record that a step started this command, so that later steps and probes can refer to it."""
        self.of_steps.append(command)
        self.last = command
        if step_id:
            self.by_id[step_id] = command

    def find(self, step_id: str | None) -> Command:
        """The command of the step with this id, or for None, the last one."""
        if step_id is None:
            if self.last is None:
                raise Inconclusive("no command has run")
            return self.last
        if step_id not in self.by_id:
            raise Inconclusive(unknown("command id", step_id, self.by_id))
        return self.by_id[step_id]

    @property
    def pids(self) -> set[int]:
        """The pid of every command that has been started on this host."""
        return self._forgotten_pids | {command.pid for command in self.all if command.parts_started}

    def forget_the_ended(self) -> None:
        self._forgotten_pids = self.pids
        self.all = [command for command in self.all if not command.done]
        self._reported = set()

    def forget_the_steps(self) -> None:
        self.of_steps, self.by_id, self.last = [], {}, None

    def pids_of_this_boot(self) -> set[int]:
        """The pids of the steps' commands, living or dead."""
        return {command.pid for command in self.of_steps if command.agent is self._host.agent}

    def has_anyone_logged_in(self) -> bool:
        """Whether a step has run a command in this boot, as a person would."""
        return bool(self.pids_of_this_boot())

    def require_background_ran(self) -> None:
        """A background command that could not even be started has played no part in the scenario."""
        for command in self.in_background:
            if command.done and command.code in CANNOT_RUN:
                raise Inconclusive(f"the background command `{command.invocation}` {command.ending}")

    def flush(self, last: bool = False) -> None:
        for command in self.all:
            command.flush(last)

    def _is_alone(self, command: Command) -> bool:
        return all(other.done or other is command for other in self.of_steps)

    def _bytes_to_keep(self) -> int:
        kept_so_far = sum(command.stdout.kept + command.stderr.kept for command in self.all)
        return output.KEEP if kept_so_far < output.BUDGET else output.KEEP_WHEN_SPENT


def time_to_report(command: Command) -> float:
    """How long it can take until the agent says that this command is done."""
    return (command.invocation.limit or 0) + REPORT_LIMIT_S
