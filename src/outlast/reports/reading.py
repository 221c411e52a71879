"""From a job's event log to its result."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Any

from outlast.files import reader, suite
from outlast.model.results import Failure, Item, Output, Phase, Result, Tested
from outlast.runner.job import Job
from outlast.runtime import event_log


def result_of(job: Job, run_folder: Path, host: str, interrupted: bool = False, concluded: bool = False) -> Result:
    """A log that has no end, or does not exist, never reads as a pass, unless the caller knows it to be `concluded`."""
    scenario = job.scenario
    result = Result(
        id=scenario.id,
        verdict="cancelled",
        reason="it never started",
        host=host,
        build=job.build,
        attempt=job.attempt,
        tool=Tested(name=scenario.tool),
        suites=scenario.listing.suites,
        rerun=rerun_command(job, host),
        folder=job.folder,
    )
    story = _Story(result, run_folder / job.folder)
    for event in event_log.read(run_folder / job.folder):
        story.hear(event.model_dump())
    if result.start and not (story.ended or concluded) and result.verdict not in ("failed", "inconclusive"):
        result.verdict = "cancelled" if interrupted else "inconclusive"
        result.failure = None if interrupted else story.cut_short()
    if result.verdict == "known-failure" and scenario.listing.known_failure:
        result.reason = scenario.listing.known_failure.reason
    elif result.verdict == "skipped" and result.failure:
        result.reason, result.failure = result.failure.message, None
    elif result.start:
        result.reason = "the run was interrupted" if result.verdict == "cancelled" else None
    return result


def rerun_command(job: Job, host: str) -> str:
    scenario, home = job.scenario, suite.here()
    by_id = scenario.place is not None and scenario.place.path.is_relative_to(home.root)
    story = reader.shown(scenario.story) + (f"::{scenario.test}" if scenario.test else "")
    words = ["outlast", "run", scenario.id if by_id or scenario.story in suite.contracts().values() else story]
    if not by_id or home.profiles().get(scenario.tool) != scenario.profile_path:
        words += ["--tool", reader.shown(scenario.profile_path)]
    words += ["--exe", job.exe] if job.exe else ["--build", job.build] if job.build else []
    return shlex.join([*words, "--host", host])


class _Story:
    def __init__(self, result: Result, folder: Path) -> None:
        self.ended = False
        self._result, self._folder = result, folder
        self._phase: Phase | None = None
        self._item: Item | None = None
        self._commands: dict[str, Output] = {}

    def cut_short(self) -> Failure:
        failure = Failure(message="its worker died before the scenario ended")
        if self._phase:
            failure.phase = self._phase.name
        if self._item:
            failure.probe, failure.where = self._item.name, self._item.where
        return failure

    def hear(self, event: dict[str, Any]) -> None:
        result, now = self._result, event["time"]
        result.start = result.start or now
        for running in (result, self._phase, self._item):
            if running:
                running.duration_s = round(now - running.start, 3)
        if handler := getattr(self, "_" + event["event"].replace("-", "_"), None):
            handler(event["message"], event)

    def _scenario_start(self, _: str, event: dict[str, Any]) -> None:
        self._result.title = event["title"]

    def _out_of_time(self, *_: object) -> None:
        self._result.out_of_time = True

    def _host(self, name: str, _: dict[str, Any]) -> None:
        self._result.host = name

    def _tool(self, path: str, event: dict[str, Any]) -> None:
        assert self._result.tool
        self._result.tool.path, self._result.tool.version = path, event["version_text"]

    def _phase_start(self, name: str, event: dict[str, Any]) -> None:
        self._phase = Phase(name=name, start=event["time"])
        self._result.phases.append(self._phase)

    def _phase_end(self, *_: object) -> None:
        if self._phase and self._phase.status == "cancelled":
            self._phase.status = "passed"
        self._phase = None

    def _item_start(self, text: str, event: dict[str, Any]) -> None:
        self._item = Item(text=text, start=event["time"], **{key: event[key] for key in ("section", "name", "where")})
        if self._phase:
            self._phase.items.append(self._item)

    def _item_end(self, message: str, event: dict[str, Any]) -> None:
        if item := self._item:
            item.status, item.message, item.diff = event["status"], message, event.get("diff", "")
            item.expected, item.observed = event.get("expected"), event.get("observed")
            if self._phase and item.status in ("failed", "inconclusive") and self._phase.status != "failed":
                self._phase.status = item.status
        self._item = None

    def _command_start(self, line: str, event: dict[str, Any]) -> None:
        names = (f"{event['file']}.{stream}.txt" for stream in ("out", "err"))
        output = Output(line=line, files=[name for name in names if (self._folder / name).exists()])
        self._commands[event["file"]] = output
        if self._item:
            self._item.commands = [*self._item.commands[-9:], output]

    def _command_end(self, ending: str, event: dict[str, Any]) -> None:
        if output := self._commands.get(event["file"]):
            output.ending, output.tail = ending, event["tail"]

    def _diagnosis(self, finding: str, _: dict[str, Any]) -> None:
        self._result.diagnosis.append(finding)

    def _diff(self, text: str, _: dict[str, Any]) -> None:
        self._result.diff = text

    def _note(self, text: str, _: dict[str, Any]) -> None:
        self._result.notes.append(text)

    def _attachment(self, _: str, event: dict[str, Any]) -> None:
        self._result.attachments.append(event["file"])

    def _verdict(self, _: str, event: dict[str, Any]) -> None:
        self._result.verdict = event["verdict"]
        self._result.failure = event["failure"] and Failure(**event["failure"])
        if self._phase and self._phase.status == "cancelled" and event["verdict"] in ("failed", "inconclusive"):
            self._phase.status = event["verdict"]
        self._phase = self._item = None

    def _scenario_end(self, message: str, event: dict[str, Any]) -> None:
        self._verdict(message, event)
        self.ended = True
