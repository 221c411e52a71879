"""A sweep and its budget. The clock is a fake, and so are the workers, so no host is needed."""

import json
import random
import signal
import time
from types import SimpleNamespace

import pytest
from support import toy_with

from outlast import interrupts
from outlast.context.event_log import EventLog
from outlast.model import events, results
from outlast.model.results import Failure
from outlast.model.traces import Traced
from outlast.redact import Redactor
from outlast.reports import reading
from outlast.run import run_folder
from outlast.run.settings import Execution
from outlast.sweep import SweepSettings, budget, points, running, sweep, sweeping

STORY_S = 5


class FakeWorkers:
    def __init__(self, world, run):
        self.world, self.run, self.running = world, run, []

    def start(self, job):
        assert self.world.now < job.deadline
        self.run.jobs.append(job)
        self.running.append(job)

    def wait(self, seconds):
        """All the jobs that are running take the same time, and each is given up at its deadline."""
        world, began = self.world, self.world.now
        jobs, self.running = self.running, []
        world.on_story()
        world.now = min(began + STORY_S, max(job.deadline for job in jobs))
        for job in jobs:
            log = EventLog(self.run.folder / job.folder, Redactor())
            log.write(events.PhaseStart(message="fault", time=began))
            for event in world.events_of(job.name, is_late=began + STORY_S > job.deadline):
                log.write(event.model_copy(update={"time": world.now}))
            log.close()
        return [reading.result_of(job, self.run.folder, "fake") for job in jobs]

    def close(self):
        pass


class World:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.now = self.start = time.time()
        self.calls = ["write /h/.toy/note"]
        self.mapped = []
        self.failing = None  # The stories that have this in their name fail.
        self.on_story = lambda: None
        backend = SimpleNamespace(name="fake", describe=lambda: "fake")
        monkeypatch.setenv("OUTLAST_STATE_DIR", str(folder / "state"))
        monkeypatch.setattr(run_folder.choice, "choose", lambda *_: backend)
        for module in (sweeping, budget):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: self.now))
        monkeypatch.setattr(running, "Workers", lambda run, _: FakeWorkers(self, run))

    def events_of(self, name, is_late):
        if is_late:
            yield events.OutOfTime()
            yield events.ScenarioEnd(message="", verdict="skipped", failure=None)
        elif self.failing and self.failing in name and "without-fault" not in name:
            failure = Failure(phase="status", probe="tool", message="it hung")
            yield events.ScenarioEnd(message="", verdict="failed", failure=failure)
        else:
            state = {"entry": None, "limits": {}}
            sides = {"before": state, "after": state}
            seen = {"trace": list(map(Traced, self.calls)), "mapped": self.mapped}
            yield events.Recorded(message="", instance="oaaa", home="/h", ignored=[], **seen, **sides)
            yield events.ScenarioEnd(message="", verdict="passed", failure=None)

    def sweep(self, budget_s, **keys):
        verbs = {verb: {"run": "true"} for verb in ("create", "status", "destroy", "note")}
        profile = toy_with(self.folder, verbs=verbs, containers=None, registry="none", **keys)
        execution = Execution(reports=self.folder / "reports", workers=3)
        outcome = sweep(SweepSettings(tool=str(profile), verb="note", execution=execution, budget_s=budget_s))
        assert self.now <= self.start + budget_s
        assert json.loads((outcome.folder / "sweep.json").read_text())["verdict"] == outcome.verdict
        assert (results.load(outcome.folder / results.FILE).verdict == "passed") == (outcome.verdict == "passed")
        return outcome


@pytest.fixture
def world(tmp_path, monkeypatch):
    return World(tmp_path, monkeypatch)


def test_a_sweep_that_has_tried_everything_passes(world):
    assert world.sweep(600).verdict == "passed"


@pytest.mark.parametrize("seed", range(6))
def test_wherever_the_budget_ends_no_report_is_a_pass(world, seed):
    assert world.sweep(random.Random(seed).uniform(1, 27)).verdict == "inconclusive"


def test_a_cell_is_not_green_while_a_point_is_untried_though_every_story_has_passed(world):
    world.calls = [f"write /h/.toy/{name}" for name in "abcdef"]
    outcome = world.sweep(35)
    assert {result.verdict for result in results.load(outcome.folder / results.FILE).scenarios} == {"passed"}
    assert {cell.status for cell in outcome.report.verbs["note"].values()} == {"partial"}
    assert outcome.verdict == "inconclusive"


@pytest.mark.parametrize("budget_s", range(10, 45, 3))
def test_wherever_the_budget_ends_a_failure_that_was_seen_is_replayed(world, budget_s):
    world.failing = "race-status"
    outcome = world.sweep(budget_s)
    assert all(cause.manifest for cause in outcome.causes)
    assert outcome.verdict == ("failed" if outcome.causes else "inconclusive")
    assert outcome.causes or budget_s < 40


def test_a_file_that_is_changed_through_a_mapping_is_a_question(world):
    world.mapped = ["/h/.toy/oaaa.db"]
    outcome = world.sweep(600)
    assert outcome.verdict == "inconclusive"
    assert "waive `data/the mapping of ~/.toy/NAME.db`" in outcome.report.questions[0]


def test_the_waiver_that_it_names_settles_it(world):
    world.mapped = ["/h/.toy/oaaa.db"]
    assert world.sweep(600, sweep={"waive": {"data/the mapping of ~/.toy/NAME.db": "it is LMDB"}}).verdict == "passed"


def test_points_beyond_the_limit_keep_a_sweep_from_passing(world, monkeypatch):
    monkeypatch.setattr(points, "MOST_POINTS", 1)
    world.calls = ["write /h/.toy/note", "write /h/.toy/other"]
    outcome = world.sweep(600)
    assert {story.status for story in outcome.stories} == {"passed"}
    assert (outcome.verdict, outcome.report.unplanned) == ("inconclusive", {"note": 1})


def test_a_signal_keeps_the_findings_so_far(world, monkeypatch):
    monkeypatch.setattr(interrupts, "_state", interrupts._State())  # The session of this test is not to see it.
    world.failing = "power-cut"
    world.calls = [f"write /h/.toy/{name}" for name in "abcdef"]
    world.on_story = lambda: any(world.folder.glob("reports/latest/found/*")) and signal.raise_signal(signal.SIGTERM)
    outcome = world.sweep(600)
    assert outcome.verdict == "cancelled"
    assert outcome.causes[0].manifest.exists()
    assert outcome.report.untried
