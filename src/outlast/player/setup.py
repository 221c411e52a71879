"""A profile's `images` and `setup`, which are done once for each run and build.

On a disposable host the result is a base, from which every scenario boots. Any other host is set up in place, by the
first scenario that gets it. How it went is kept in the run's folder, where every worker finds it.
"""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock

from outlast.context.context import Context
from outlast.context.event_log import EventLog
from outlast.errors import Inconclusive, Skipped
from outlast.files.profile import Installer
from outlast.hosts.docker import images
from outlast.hosts.docker.engine import explain
from outlast.hosts.protocol import KERNEL_NEEDS, Backend, Base, Host
from outlast.model import events
from outlast.player import refusals, stage
from outlast.player.job import Job

FOLDER = "setups"
OUTCOME_FILE = "outcome.json"


@dataclass(frozen=True)
class Outcome:
    # With "each time", the result does not last from one scenario to the next, so each has to do it again.
    state: Literal["done", "each time", "failed", "skipped"]
    reason: str = ""
    job: str = ""  # This job did it, and so has any failure in its result.


class Setup:
    """Gives a job a host on which the tool is installed. Call `open_host`, and then `prepare`."""

    def __init__(self, job: Job, backend: Backend, log: EventLog) -> None:
        self._job = job
        self._backend = backend
        self._log = log
        self._profile = job.scenario.profile
        self._is_needed = bool(self._profile.file.setup or self._profile.images)

    def open_host(self) -> Host:
        if reason := stage.unmet_here(self._job, self._backend):
            raise Skipped(reason)
        fits_a_base = not self._job.experiment or self._job.experiment.file_system != "XFS"
        is_with_the_bases = not stage.host_needs(self._job) & KERNEL_NEEDS  # Only the guest that hosts share has them.
        if self._is_needed and self._backend.keeps_bases and fits_a_base and is_with_the_bases:
            folder = self._folder(self._backend.name)
            if self._once(folder, lambda: self._make_base(folder)).state == "done":
                self._is_needed = False
                return stage.open_host(self._job, self._backend, Base(folder.name))
        return stage.open_host(self._job, self._backend)

    def prepare(self, host: Host, log: EventLog) -> Context:
        context = stage.prepare(self._job, host, log)
        if self._is_needed and host.shared:
            self._set_up_shared_host(context)
        elif self._is_needed:
            _install(context)
        context.tool.require_executable()
        return context

    def _make_base(self, folder: Path) -> Outcome:
        base = Base(folder.name, is_to_be_made=True)
        with (
            contextlib.closing(EventLog(folder, self._log.redactor)) as log,
            contextlib.closing(stage.open_host(self._job, self._backend, base)) as host,
        ):
            if not host.can_become_base:
                return Outcome("each time")
            context = stage.prepare(self._job, host, log)
            try:
                _install(context)
            finally:
                context.commands.flush(last=True)
            host.become_base()
        return Outcome("done")

    def _set_up_shared_host(self, context: Context) -> None:
        host = context.host
        was_done_here = False

        def install() -> Outcome:
            nonlocal was_done_here
            was_done_here = True
            _install(context)
            # A HOME that the run made goes with the scenario, and so does what was put in it.
            is_in_home = host.own_home and len(host.agent.scan([host.home])) > 1
            return Outcome("each time" if is_in_home else "done")

        if self._once(self._folder(host.name), install).state == "each time" and not was_done_here:
            _install(context)

    def _folder(self, host_name: str) -> Path:
        scenario = self._job.scenario
        identity = [str(scenario.profile_path), str(self._job.previous_program or self._job.program), host_name]
        key = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        return self._log.folder.parents[1] / FOLDER / f"{scenario.tool}-{key}"

    def _once(self, folder: Path, work: Callable[[], Outcome]) -> Outcome:
        """Do the work unless another job has. If it failed, only the job that did it is inconclusive."""
        folder.mkdir(parents=True, exist_ok=True)
        saved = folder / OUTCOME_FILE
        with FileLock(folder / "lock"):
            if not saved.exists():
                saved.write_text(json.dumps(dataclasses.asdict(self._attempt(work))))
            outcome = Outcome(**json.loads(saved.read_text()))
        if outcome.state == "skipped":
            raise Skipped(outcome.reason)
        if outcome.state == "failed" and outcome.job == self._job.name:
            raise Inconclusive(outcome.reason)
        if outcome.state == "failed":
            event = events.SetupFailed(message=f"the tool could not be set up; {outcome.job} says why")
            self._log.write(event)
            raise Skipped(event.message)
        return outcome

    def _attempt(self, work: Callable[[], Outcome]) -> Outcome:
        try:
            return work()
        except Skipped as skip:
            return Outcome("skipped", str(skip))
        except Exception as error:
            return Outcome("failed", self._log.redactor.brief(explain(error)), self._job.name)


def forget_failures(run_folder: Path) -> None:
    """Have the next job try each set-up that has failed again."""
    for saved in (run_folder / FOLDER).glob(f"*/{OUTCOME_FILE}"):
        if json.loads(saved.read_text())["state"] == "failed":
            saved.unlink()


def _install(context: Context) -> None:
    profile = context.tool.profile
    for image in profile.images:
        if "hardware" in context.host.offers:
            architecture = context.host.agent.survey(context.host.path)["architecture"]
            images.require_architecture(context.host.engine, image, architecture)
        images.load(context.host.engine, image)
    context.proxy.bypass()
    for verb in profile.file.setup:
        _run(context, verb)
        context.tool.look_for_executable()


def _run(context: Context, verb: Installer) -> None:
    if not (verb.commands or [verb])[0].run:
        context.tool.require_executable()
    invocation = context.tool.invocation(verb)
    command = context.commands.run(invocation)
    if command.timed_out or command.code != 0:
        ending = f"did not return within {command.limit:g}s" if command.timed_out else command.ending
        cause = context.host.exhausted_limit() or refusals.find(context, has_gone_wrong=True) or command.tail()
        raise Inconclusive(f"the setup command `{invocation}` {ending}\n{cause}".strip())
