"""A sweep and its budget. The clock is a fake, and so are the sessions, so no host is needed."""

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
from outlast.redact import Redactor
from outlast.run import sessions
from outlast.run.pytest_session import Ending, PytestSession
from outlast.run.settings import Execution
from outlast.sweep import SweepSettings, points, running, sweep, sweeping

STORY_S = 5


class World:
    """Each story takes the same time, one after another, and is given up at its session's deadline."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.now = self.start = time.time()
        self.calls = ["write /h/.toy/note"]
        self.failing = None  # The stories that have this in their name fail.
        self.on_story = lambda: None
        backend = SimpleNamespace(name="fake", describe=lambda: "fake")
        monkeypatch.setenv("OUTLAST_STATE_DIR", str(folder / "state"))
        monkeypatch.setattr(sessions.choice, "choose", lambda *_: backend)
        for module in (sweeping, running, sessions):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: self.now, monotonic=lambda: self.now))
        monkeypatch.setattr(PytestSession, "run", lambda session: self.play(session))

    def play(self, session):
        assert self.now < session.deadline
        for job in session.jobs:
            self.on_story()
            log = EventLog(session.run_folder / job.folder, Redactor())
            log.write(events.PhaseStart(message="fault", time=self.now))
            self.now = min(self.now + STORY_S, session.deadline)
            for event in self.events_of(job.name, is_late=self.now == session.deadline):
                log.write(event.model_copy(update={"time": self.now}))
            log.close()
        return Ending()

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
            yield events.Recorded(message="", instance="oaaa", home="/h", ignored=[], calls=self.calls, **sides)
            yield events.ScenarioEnd(message="", verdict="passed", failure=None)

    def sweep(self, budget_s):
        verbs = {verb: {"run": "true"} for verb in ("create", "status", "destroy", "note")}
        profile = toy_with(self.folder, verbs=verbs, containers=None, registry="none")
        execution = Execution(reports=self.folder / "reports", workers=1)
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
    assert world.sweep(random.Random(seed).uniform(1, 55)).verdict == "inconclusive"


def test_a_budget_that_ends_between_two_sessions_is_no_pass_though_every_story_passed(world):
    outcome = world.sweep(15)
    assert {result.verdict for result in results.load(outcome.folder / results.FILE).scenarios} == {"passed"}
    assert outcome.verdict == "inconclusive"


def test_replays_end_with_the_budget_and_an_unconfirmed_failure_is_no_pass(world):
    world.failing = "power-cut"
    outcome = world.sweep(22)
    assert list(outcome.folder.glob("sweep/*replay*"))
    assert (outcome.verdict, [cause.manifest for cause in outcome.causes]) == ("inconclusive", [None])


def test_points_beyond_the_limit_keep_a_sweep_from_passing(world, monkeypatch):
    monkeypatch.setattr(points, "MOST_POINTS", 1)
    world.calls = ["write /h/.toy/note", "write /h/.toy/other"]
    outcome = world.sweep(600)
    assert {story.status for story in outcome.stories} == {"passed"}
    assert (outcome.verdict, outcome.report.unplanned) == ("inconclusive", {"note": 1})


def test_a_signal_keeps_the_findings_so_far(world, monkeypatch):
    monkeypatch.setattr(interrupts, "_state", interrupts._State())  # The session of this test is not to see it.
    world.failing = "power-cut"
    world.on_story = lambda: any(world.folder.glob("reports/latest/found/*")) and signal.raise_signal(signal.SIGTERM)
    outcome = world.sweep(70)
    assert outcome.verdict == "cancelled"
    assert outcome.causes[0].manifest.exists()
    assert outcome.report.untried
