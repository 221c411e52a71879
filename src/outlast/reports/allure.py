"""Allure's results.

Each entry is filled from its scenario's result, so that Allure agrees with the other reports. Under pytest it is
allure-pytest that opens the entry and writes it.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from allure_commons import plugin_manager
from allure_commons.logger import AllureFileLogger
from allure_commons.model2 import Attachment, Label, Parameter, StatusDetails, TestResult, TestStepResult

from outlast.model.results import Item, Phase, Result, Results
from outlast.model.verdicts import Status, Verdict
from outlast.reports import atomic, text

CATEGORIES: dict[Verdict, str] = {
    "failed": "A check failed",
    "inconclusive": "Could not tell",
    "cancelled": "Cancelled",
    "known-failure": "Known failures",
    "skipped": "Skipped for a need",
}
# allure-pytest derives these labels from the Python module and from this machine.
REPLACED_LABELS = ("parentSuite", "suite", "subSuite", "host")
LONGEST_OUTPUT = 64 * 1024
CLOCK_TOLERANCE_MS = 1000


def identity(result: Result) -> str:
    """An id that is the same for a scenario on a host in every run.

    Each attempt has its own, because Allure shows only the last entry of an id and would hide a failure behind a pass.
    """
    return hashlib.sha256(_full_name(result).encode()).hexdigest()[:32]


def fill(entry: TestResult, result: Result, run_folder: Path) -> None:
    """Make the entry show the result. The steps and attachments that a Python scenario has added are kept."""
    folder = run_folder / result.folder
    entry.name = result.name
    entry.fullName = _full_name(result)
    entry.historyId = entry.testCaseId = identity(result)
    entry.status = _status(result.verdict)
    entry.statusDetails = _status_details(result)
    # Allure would render a description as Markdown or HTML.
    entry.description = None
    entry.descriptionHtml = None
    entry.parameters = _parameters(result)
    entry.labels = [label for label in entry.labels if label.name not in REPLACED_LABELS] + _labels(result)
    entry.steps = [_phase_step(phase, folder) for phase in result.phases] + entry.steps
    entry.attachments += _evidence(result, folder)


def complete(results: Results, run_folder: Path, allure_folder: Path) -> None:
    """Add what no worker wrote: the scenarios that crashed or never ran, the environment and the categories."""
    written = _entries_written_since(results.start, allure_folder)
    for result in results.scenarios:
        path = written.get(identity(result))
        if result.retried and path:
            path.unlink()  # A later attempt counts in its place.
        elif not result.retried and not path:
            add_entry(result, run_folder)
    describe_run(results, allure_folder)


@contextlib.contextmanager
def writing_to(allure_folder: Path) -> Iterator[None]:
    """Outside pytest, entries are written only within this block."""
    writer = AllureFileLogger(allure_folder)
    plugin_manager.register(writer)
    try:
        yield
    finally:
        plugin_manager.unregister(writer)


def add_entry(result: Result, run_folder: Path) -> None:
    """Write the entry of a scenario that pytest has not played to its end."""
    start = result.start or time.time()
    entry = TestResult(
        uuid=str(uuid.uuid4()),
        start=_milliseconds(start),
        stop=_milliseconds(start) + _milliseconds(result.duration_s),
    )
    fill(entry, result, run_folder)
    plugin_manager.hook.report_result(result=entry)


def describe_run(results: Results, allure_folder: Path) -> None:
    atomic.write({allure_folder / "environment.properties": _environment(results)})
    atomic.write({allure_folder / "categories.json": _categories()})


def _full_name(result: Result) -> str:
    return f"{result.name} on {result.host}"


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


def _status(outcome: Verdict | Status) -> str:
    if outcome in ("passed", "failed"):
        return outcome
    if outcome in ("inconclusive", "cancelled"):
        return "broken"
    return "skipped"


def _status_details(result: Result) -> StatusDetails | None:
    """The message starts with the verdict, which is how an entry gets into its category."""
    if result.verdict == "passed":
        return StatusDetails(message="\n".join(text.note_lines(result))) if result.notes else None
    return StatusDetails(
        message=f"{result.verdict}: {result.summary}",
        trace=text.explain(result),
        known=result.verdict == "known-failure",
    )


def _parameters(result: Result) -> list[Parameter]:
    """Allure shows an `excluded` parameter, but does not use it to tell entries apart."""
    parameters = [
        Parameter(name="host", value=result.host, excluded=False),
        Parameter(name="title", value=result.title, excluded=True),
        Parameter(name="tool", value=result.tool.path if result.tool else None, excluded=True),
    ]
    return [parameter for parameter in parameters if parameter.value]


def _labels(result: Result) -> list[Label]:
    return [
        Label("parentSuite", result.id.partition("/")[0]),
        Label("suite", result.host),
        Label("host", result.host),
        *(Label("tag", suite) for suite in result.suites),
    ]


def _evidence(result: Result, folder: Path) -> list[Attachment]:
    attachments = [_attach(name, (folder / name).read_text("utf-8")) for name in result.attachments]
    if diagnosis := "\n".join(result.diagnosis):
        attachments.append(_attach("diagnosis", diagnosis))
    if result.diff:
        attachments.append(_attach("state diff", result.diff))
    return attachments


def _phase_step(phase: Phase, folder: Path) -> TestStepResult:
    step = _step(f"phase: {phase.name}", phase)
    step.steps = [_item_step(item, folder) for item in phase.items]
    return step


def _item_step(item: Item, folder: Path) -> TestStepResult:
    step = _step(f"{item.section} {item.text}", item)
    for command in item.commands:
        for name in command.files:
            output = (folder / name).read_text("utf-8")
            step.attachments.append(_attach(name, text.shortened(output, LONGEST_OUTPUT)))
    if item.diff:
        step.attachments.append(_attach("state diff", item.diff))
    if item.status != "passed":
        step.statusDetails = StatusDetails(message=item.message)
    return step


def _step(name: str, source: Phase | Item) -> TestStepResult:
    return TestStepResult(
        name=name,
        status=_status(source.status),
        start=_milliseconds(source.start),
        stop=_milliseconds(source.start + source.duration_s),
    )


def _attach(name: str, content: str) -> Attachment:
    """Write the content to a file among Allure's results, and return the attachment that refers to it."""
    file_name = f"{uuid.uuid4()}-attachment.txt"
    plugin_manager.hook.report_attached_data(body=content, file_name=file_name)
    return Attachment(name=name, source=file_name, type="text/plain")


def _entries_written_since(start: float, allure_folder: Path) -> dict[str | None, Path]:
    """The files of this run's entries, by their identity. The folder may also hold those of earlier runs."""
    written = {}
    for path in allure_folder.glob("*-result.json"):
        entry = json.loads(path.read_text("utf-8"))
        if entry.get("start", 0) >= start * 1000 - CLOCK_TOLERANCE_MS:
            written[entry.get("historyId")] = path
    return written


def _environment(results: Results) -> str:
    """The text of a Java properties file, which escapes a value as JSON does."""
    facts = {"run": results.run, "host": results.host, "commit": results.commit, "modified": results.modified_words}
    for number, tool in enumerate(results.tools, start=1):
        facts[f"tool.{number}.{tool.name}"] = f"{tool.path} ({tool.version})"
    return "".join(f"{key}={json.dumps(value)[1:-1]}\n" for key, value in facts.items() if value)


def _categories() -> str:
    categories = [
        {"name": name, "matchedStatuses": [_status(verdict)], "messageRegex": rf"{verdict}: [\s\S]*"}
        for verdict, name in CATEGORIES.items()
    ]
    return json.dumps(categories, indent=1)
