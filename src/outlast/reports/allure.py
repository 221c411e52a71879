"""Allure results. allure-pytest opens and writes each one; this fills it from the result, so the two agree."""

from __future__ import annotations

import hashlib
import json
import uuid
from pathlib import Path
from typing import Any

from allure_commons import plugin_manager
from allure_commons.model2 import Attachment, Label, Parameter, StatusDetails, TestResult, TestStepResult

from outlast.model.results import Item, Phase, Result, Results
from outlast.reports import text

STATUSES = {"passed": "passed", "failed": "failed", "inconclusive": "broken", "cancelled": "broken"}
CATEGORIES = {
    "failed": "An invariant failed",
    "inconclusive": "Could not tell",
    "cancelled": "Cancelled",
    "known-failure": "Known failures",
    "skipped": "Skipped for a need",
}
OUR_LABELS = ("parentSuite", "suite", "subSuite", "host")


def identity(result: Result) -> str:
    """The same for a scenario on a host in every run. Repeats differ, or Allure would hide a failure behind a pass."""
    return hashlib.sha256(f"{result.name} on {result.host}".encode()).hexdigest()[:32]


def fill(entry: Any, result: Result, run_folder: Path) -> None:
    folder = run_folder / result.folder
    entry.name, entry.fullName = result.name, f"{result.name} on {result.host}"
    entry.historyId = entry.testCaseId = identity(result)
    entry.status = STATUSES.get(result.verdict, "skipped")
    entry.statusDetails = None
    if result.verdict != "passed":
        message = f"{result.verdict}: {result.summary}"
        entry.statusDetails = StatusDetails(
            message=message, trace=text.explain(result), known=result.verdict == "known-failure"
        )
    entry.description, entry.descriptionHtml = None, None  # Allure renders these as Markdown and HTML
    facts = {"host": result.host, "title": result.title, "tool": result.tool and result.tool.path}
    entry.parameters = [
        Parameter(name=name, value=value, excluded=name != "host") for name, value in facts.items() if value
    ]
    labels = [("parentSuite", result.id.partition("/")[0]), ("suite", result.host), ("host", result.host)]
    labels += [("tag", suite) for suite in result.suites]
    entry.labels = [label for label in entry.labels if label.name not in OUR_LABELS] + [Label(*pair) for pair in labels]
    entry.steps = [_phase(phase, folder) for phase in result.phases] + entry.steps
    entry.attachments += [_attach(name, (folder / name).read_text("utf-8")) for name in result.attachments]
    extras = {"diagnosis": "\n".join(result.diagnosis), "state diff": result.diff}
    entry.attachments += [_attach(name, content) for name, content in extras.items() if content]


def _phase(phase: Phase, folder: Path) -> Any:
    return _step(f"phase: {phase.name}", phase, steps=[_item(item, folder) for item in phase.items])


def _item(item: Item, folder: Path) -> Any:
    files = [name for command in item.commands for name in command.files]
    attachments = [_attach(name, _shortened((folder / name).read_text("utf-8"))) for name in files]
    attachments += [_attach("state diff", item.diff)] if item.diff else []
    details = StatusDetails(message=item.message) if item.status != "passed" else None
    return _step(f"{item.section} {item.text}", item, attachments=attachments, statusDetails=details)


def _shortened(content: str, half: int = 32 << 10) -> str:
    return content if len(content) <= 2 * half else f"{content[:half]}\n[...]\n{content[-half:]}"


def _step(name: str, timed: Phase | Item, **more: Any) -> Any:
    start, stop = int(timed.start * 1000), int((timed.start + timed.duration_s) * 1000)
    return TestStepResult(name=name, status=STATUSES.get(timed.status, "skipped"), start=start, stop=stop, **more)


def _attach(name: str, content: str) -> Any:
    source = f"{uuid.uuid4()}-attachment.txt"
    plugin_manager.hook.report_attached_data(body=content, file_name=source)
    return Attachment(name=name, source=source, type="text/plain")


def complete(results: Results, run_folder: Path, folder: Path) -> None:
    """Add what no worker wrote: the scenarios that crashed or never ran, the environment and the categories."""
    written = {}
    for path in folder.glob("*-result.json"):
        entry = json.loads(path.read_text("utf-8"))
        if entry.get("start", 0) >= results.start * 1000 - 1000:
            written[entry.get("historyId")] = path
    for result in results.scenarios:
        if result.retried and identity(result) in written:
            written[identity(result)].unlink()
        elif not result.retried and identity(result) not in written:
            start = int((result.start or results.start) * 1000)
            entry = TestResult(uuid=str(uuid.uuid4()), start=start, stop=start + int(result.duration_s * 1000))
            fill(entry, result, run_folder)
            plugin_manager.hook.report_result(result=entry)
    facts = {"run": results.run, "host": results.host, "commit": results.commit}
    facts |= {
        f"tool.{number}.{tool.name}": f"{tool.path} ({tool.version})" for number, tool in enumerate(results.tools, 1)
    }
    lines = [f"{key}={json.dumps(value)[1:-1]}\n" for key, value in facts.items() if value]
    (folder / "environment.properties").write_text("".join(lines), encoding="utf-8")
    categories = [
        {"name": name, "matchedStatuses": [STATUSES.get(verdict, "skipped")], "messageRegex": f"{verdict}: [\\s\\S]*"}
        for verdict, name in CATEGORIES.items()
    ]
    (folder / "categories.json").write_text(json.dumps(categories, indent=1))
