"""`outlast sweep`. Recording, injecting and replaying are three pytest sessions over generated manifests."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from outlast.campaigns.sweep import findings, stories
from outlast.campaigns.sweep.findings import UNTRIED, Cause, Cell
from outlast.campaigns.sweep.recording import NAME, Recording
from outlast.campaigns.sweep.stories import FAULTS, Author, Phase
from outlast.cli.session import Session
from outlast.cli.tables import print_table
from outlast.errors import Inconclusive, Invalid, unknown
from outlast.files import reader, types
from outlast.files.profile import Profile
from outlast.model.results import Result
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import html, terminal, text
from outlast.runner import job, selection
from outlast.runner.scenario import CONTRACT_VERBS, Scenario, load_profile
from outlast.runtime import event_log

REPLAYS = 2
CELLS_TO_REPLAY = 2


def main(arguments: argparse.Namespace) -> int:
    try:
        deadline = time.time() + types.seconds(arguments.budget)
    except ValueError as error:
        raise Invalid(f"--budget: {error}") from None
    profile = load_profile(selection.find_profile(arguments.tool))
    author, waived = _author(profile, "-".join(arguments.verb), arguments.with_)
    sweep = Sweep(Session(arguments), profile, author, arguments)
    recording = sweep.record()
    cells = sweep.inject(recording, deadline)
    causes = findings.causes(cells)
    sweep.replay(recording, causes)
    report = _report(profile.name, author.verb, cells, causes, waived)
    folder = sweep.session.folder
    (folder / "sweep.json").write_text(json.dumps(report, indent=1), encoding="utf-8")
    (folder / "sweep.html").write_text(
        html.template("sweep.html").render(sweep=report, faults=FAULTS), encoding="utf-8"
    )
    _print(report, cells, folder)
    return EXIT_CODES[report["verdict"]]


def _author(profile: Profile, verb: str, manifest_path: str | None) -> tuple[Author, dict[str, str]]:
    verb, verbs = re.sub(" +", "-", verb), profile.file.verbs
    if verb not in verbs:
        raise Invalid(unknown("verb", verb, verbs))
    if not verbs.keys() >= CONTRACT_VERBS or not profile.file.containers:
        raise profile.place.invalid("a sweep needs the verbs create, status and destroy, and `containers`")
    sources, set_up, head = [(profile.place, profile.file.sweep)], [], {}
    if manifest_path:
        scenario = Scenario.unlisted(Path(os.path.abspath(manifest_path)), profile.path)
        scenario.check()
        assert scenario.manifest
        data = scenario.manifest.place.data
        sources.append((scenario.manifest.place, scenario.manifest.file.sweep))
        set_up, head = (
            [_as_set_up(phase) for phase in data["phases"]],
            {k: data[k] for k in ("vars", "needs") if k in data},
        )
    waived, added, first = dict[str, str](), list[Any](), "create"
    for place, settings in sources:
        for check in settings.waive.keys() - set(stories.CHECKS):
            raise place.at("sweep", "waive", check).invalid(unknown("check", check, stories.CHECKS))
        for name in {*settings.after, *settings.after.values()} - verbs.keys():
            raise place.at("sweep", "after").invalid(unknown("verb", name, verbs))
        waived, added, first = waived | settings.waive, added + settings.expect, settings.after.get(verb, first)
    makes_instance = verb == "create" or first == verb
    author = Author(
        verb, None if makes_instance else first, set_up, bool(profile.file.registry), frozenset(waived), added, head
    )
    return author, waived


def _as_set_up(phase: Phase) -> Phase:
    checks = [*phase.get("require", []), *phase.get("expect", [])]
    return {key: phase[key] for key in ("name", "do") if key in phase} | ({"require": checks} if checks else {})


class Sweep:
    def __init__(self, session: Session, profile: Profile, author: Author, arguments: argparse.Namespace) -> None:
        self.session, self._profile, self._author, self._arguments = session, profile, author, arguments

    def record(self) -> Recording:
        manifest = self._write("record", f"Record {self._author.verb}", self._author.recording())
        recordings = []
        for result in self._run([manifest], repeat=2)[manifest]:
            if result.verdict != "passed":
                print(text.explain(result))
                raise Inconclusive(f"`{self._author.verb}` could not be recorded: {result.summary}")
            recordings += [
                one.model_dump()
                for one in event_log.read(self.session.folder / result.folder)
                if one.event == "recording"
            ]
        registry = self._profile.file.registry
        recording = Recording.of(recordings[-2], recordings[-1], registry.ignore if registry else [])
        if not recording.points:
            raise Inconclusive(
                f"`{self._author.verb}` changed nothing under `state` or in Docker, so there is no point to try"
            )
        print(f"recorded {len(recording.points)} points", flush=True)
        return recording

    def inject(self, recording: Recording, deadline: float) -> list[Cell]:
        """One fault at every point before the next fault, so that a short budget still covers the whole verb."""
        cells = [
            Cell(number, point, fault)
            for fault in FAULTS
            for number, point in enumerate(recording.points, 1)
            if stories.fits(fault, point)
        ]
        manifests = [
            self._write(
                f"{cell.number:03d}-{cell.fault}", str(cell), self._author.injection(recording, cell.point, cell.fault)
            )
            for cell in cells
        ]
        results = self._run(manifests, deadline=deadline)
        for cell, manifest in zip(cells, manifests, strict=True):
            (cell.result,) = results[manifest]
            cell.status = UNTRIED if cell.result.out_of_time else cell.result.verdict
        return cells

    def replay(self, recording: Recording, causes: list[Cause]) -> None:
        """A cause is confirmed by the smallest manifest that fails at the same place in every replay."""
        for choice in range(CELLS_TO_REPLAY):
            candidates = [
                (cause, cell, phases, self._write(f"replay-{number}-{choice}-{size}", str(cell), phases))
                for number, cause in enumerate(causes, 1)
                if not cause.manifest
                for cell in cause.cells[choice : choice + 1]
                for size, phases in enumerate(self._guards(recording, cause, cell))
            ]
            results = self._run([manifest for *_, manifest in candidates], repeat=REPLAYS) if candidates else {}
            for cause, cell, phases, manifest in candidates:
                again = all(
                    one.verdict == "failed" and one.failure and one.failure.at == cause.at for one in results[manifest]
                )
                if again and not cause.manifest:
                    cause.manifest = self._keep(causes.index(cause) + 1, cause, cell, phases)

    def _guards(self, recording: Recording, cause: Cause, cell: Cell) -> list[list[Phase]]:
        phases = self._author.injection(recording, cell.point.lasting or cell.point, cell.fault)
        return stories.shrunk(phases, *cause.at.rsplit("/", 1))

    def _keep(self, number: int, cause: Cause, cell: Cell, phases: list[Phase]) -> str:
        slug = re.sub(r"\W+", "-", f"{self._author.verb} {cell.fault} {cause.at.rpartition('/')[2]}".replace("'s", ""))
        path = self.session.folder / "found" / f"{number}-{slug}.yaml"
        path.parent.mkdir(exist_ok=True)
        comment = f"Found by `outlast sweep {self._author.verb}`. It failed at {cause.at}:\n{cause.words}"
        title = f"The verb {self._author.verb} survives {str(cell).replace(NAME, 'NAME')}"
        path.write_text(self._author.text(title, phases, comment), encoding="utf-8")
        return reader.shown(path)

    def _write(self, name: str, title: str, phases: list[Phase]) -> Path:
        path = self.session.folder / "sweep" / f"{name}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(self._author.text(title.replace(NAME, "NAME"), phases), encoding="utf-8")
        return path

    def _run(self, manifests: list[Path], repeat: int = 1, deadline: float | None = None) -> dict[Path, list[Result]]:
        scenarios = [Scenario.unlisted(manifest, self._profile.path) for manifest in manifests]
        selection.check(scenarios)
        jobs = job.for_scenarios(scenarios, self._arguments.exe, self._arguments.build, repeat)
        found = self.session.execute(jobs, "bar", deadline)
        if found.verdict == "cancelled":
            raise KeyboardInterrupt
        results: dict[Path, list[Result]] = {}
        for one, result in zip(jobs, found.scenarios[-len(jobs) :], strict=True):
            results.setdefault(one.scenario.story, []).append(result)
        return results


def _report(tool: str, verb: str, cells: list[Cell], causes: list[Cause], waived: dict[str, str]) -> dict[str, Any]:
    counts = Counter(cell.status for cell in cells)
    grid: dict[int, dict[str, Any]] = {}
    for cell in sorted(cells, key=lambda cell: cell.number):
        row = grid.setdefault(cell.number, {"point": str(cell.point), "faults": {}})
        row["faults"][cell.fault] = {"status": cell.status, "why": cell.result.summary if cell.result else ""}
    verdict = (
        "failed"
        if any(cause.manifest for cause in causes)
        else "passed"
        if counts.keys() == {"passed"}
        else "inconclusive"
    )
    tally = f"{len(grid)} points, {len(cells)} faults: " + ", ".join(
        f"{n} {status}" for status, n in sorted(counts.items())
    )
    found = [{**vars(cause), "cells": list(map(str, cause.cells))} for cause in causes]
    head = {"version": 1, "verdict": verdict, "tool": tool, "verb": verb, "tally": tally, "waived": waived}
    return {**head, "causes": found, "grid": list(grid.values())}


def _print(report: dict[str, Any], cells: list[Cell], folder: Path) -> None:
    rows = [
        [row["point"], *(row["faults"].get(fault, {}).get("status", "") for fault in FAULTS)] for row in report["grid"]
    ]
    print_table(("POINT", *map(str.upper, FAULTS)), rows)
    lines = [f"waived: {check}: {reason}" for check, reason in report["waived"].items()]
    for cause in report["causes"]:
        outcome = f"reproduced by {cause['manifest']}" if cause["manifest"] else "a replay did not fail in the same way"
        more = f", and {len(cause['cells']) - 1} more" * (len(cause["cells"]) > 1)
        lines += ["", f"{cause['at']}: {cause['words']}", f"  after {cause['cells'][0]}{more}", f"  {outcome}"]
    unsure = [cell for cell in cells if cell.status not in ("passed", "failed", UNTRIED) and cell.result]
    lines += [f"{cell.status}: {cell}: {cell.result.summary}" for cell in unsure if cell.result]
    if untried := sum(cell.status == UNTRIED for cell in cells):
        lines.append(f"the budget left {untried} untried; raise it with --budget")
    print(text.safe("\n".join(lines)))
    print(f"{terminal.coloured(report['verdict'], sys.stdout)}: {report['tally']}")
    print(f"report: {reader.shown(folder / 'sweep.html')}")
