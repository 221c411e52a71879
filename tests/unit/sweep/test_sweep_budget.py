"""A sweep and its budget. The clock is a fake, and so are the workers, so no host is needed."""

import json
import random
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import toy_with

from outlast import interrupts
from outlast.context.event_log import EventLog
from outlast.errors import Invalid
from outlast.model import events, record_files, results
from outlast.model.facts import Look
from outlast.model.records import Baseline, Record, Terms
from outlast.model.results import Failure
from outlast.model.traces import Traced
from outlast.model.trials import Trial
from outlast.redact import Redactor
from outlast.reports import reading
from outlast.run import run_folder
from outlast.run.settings import Execution
from outlast.sweep import SweepSettings, budget, running, sweep, sweeping

SCENARIO_S = 5
RECORD = Record(trial=Trial(set_up_steps=0, verb="note"), terms=Terms(), looks=[Look({})])


class FakeWorkers:
    def __init__(self, world, run):
        self.world, self.run, self.running = world, run, []
        self.kept_hosts = self.orphaned = set()

    def start(self, job):
        assert self.world.now < job.deadline
        self.running.append(job)

    def wait(self, seconds):
        """All the jobs that are running take the same time, and each is given up at its deadline."""
        world, began = self.world, self.world.now
        jobs, self.running = self.running, []
        world.on_scenario()
        world.now = min(began + SCENARIO_S, max(job.deadline for job in jobs))
        for job in jobs:
            log = EventLog(self.run.folder / job.folder, Redactor())
            world.played.append(job.scenario.title)
            (log.folder / "record.json").write_text(record_files.dumps_with_baseline(RECORD, Baseline()))
            log.write(events.PhaseStart(message="fault", time=began))
            for event in world.events_of(job.name, is_late=began + SCENARIO_S > job.deadline):
                log.write(event.model_copy(update={"time": world.now}))
            log.close()
        return [reading.result_of(job, self.run.folder, "fake") for job in jobs]

    def stop(self):
        pass


class World:
    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.now = self.start = time.time()
        self.calls = ["write /h/.toy/note"]
        self.mapped = []
        self.played = []
        self.failing = None  # The stories that have this in their name fail.
        self.on_scenario = lambda: None
        backend = SimpleNamespace(name="fake", describe=lambda: "fake", kernel=None, stretch=1)
        monkeypatch.setenv("OUTLAST_STATE_DIR", str(folder / "state"))
        monkeypatch.setattr(run_folder.choice, "choose", lambda *_: backend)
        monkeypatch.setattr(run_folder.choice, "DISPOSABLE", ["fake"])
        for module in (sweeping, budget):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: self.now))
        monkeypatch.setattr(running, "Workers", lambda run, _, is_brief: FakeWorkers(self, run))

    def events_of(self, name, is_late):
        if is_late:
            yield events.OutOfTime()
            yield events.ScenarioEnd(message="", verdict="skipped", failure=None)
        elif self.failing and self.failing in name and "without-fault" not in name:
            failure = Failure(phase="status", probe="tool", message="it hung", finding="tool-1")
            yield events.ScenarioEnd(message="", verdict="failed", failure=failure)
        else:
            state = {"entry": None, "limits": {}}
            sides = {"before": state, "after": state}
            seen = {"trace": list(map(Traced, self.calls)), "mapped": self.mapped, "record": "record.json"}
            yield events.Recorded(message="", instance="oaaa", home="/h", ignored=[], **seen, **sides)
            yield events.Recovered(message="as usual")
            yield events.ScenarioEnd(message="", verdict="passed", failure=None)

    def sweep(self, budget_s, flags=(), **keys):
        verbs = {verb: {"run": "true"} for verb in ("create", "status", "destroy", "note")}
        profile = toy_with(self.folder / "tool", command="true", verbs=verbs, containers=None, registry="none", **keys)
        execution = Execution(reports=self.folder / "reports", workers=3)
        self.start = self.now
        settings = SweepSettings(tool=str(profile), verb="note", execution=execution, budget_s=budget_s, **dict(flags))
        outcome = sweep(settings)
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


def test_a_cell_is_not_green_while_a_point_is_untried_though_every_scenario_has_passed(world):
    world.calls = [f"write /h/.toy/{name}" for name in "abcdef"]
    outcome = world.sweep(35)
    assert {result.verdict for result in results.load(outcome.folder / results.FILE).scenarios} == {"passed"}
    assert {outcome.report.verbs["note"][fault].status for fault in ("kill", "power-cut")} == {"partial"}
    assert outcome.verdict == "inconclusive"


@pytest.mark.parametrize("budget_s", range(10, 45, 3))
def test_wherever_the_budget_ends_a_failure_that_was_seen_is_replayed(world, budget_s):
    world.failing = "race-status"
    outcome = world.sweep(budget_s)
    assert all(cause.manifest for cause in outcome.report.causes)
    assert outcome.verdict == ("failed" if outcome.report.causes else "inconclusive")
    assert outcome.report.causes or budget_s < 40


def test_a_file_that_is_changed_through_a_mapping_is_a_question(world):
    world.mapped = ["/h/.toy/oaaa.db"]
    outcome = world.sweep(600)
    assert outcome.verdict == "inconclusive"
    assert "waive `data/the mapping of ~/.toy/NAME.db`" in outcome.report.questions[0]


def test_the_waiver_that_it_names_settles_it(world):
    world.mapped = ["/h/.toy/oaaa.db"]
    assert world.sweep(600, sweep={"waive": {"data/the mapping of ~/.toy/NAME.db": "it is LMDB"}}).verdict == "passed"


def test_a_signal_keeps_the_findings_so_far(world, monkeypatch):
    monkeypatch.setattr(interrupts, "_state", interrupts._State())  # The session of this test is not to see it.
    world.failing = "power-cut"
    world.calls = [f"write /h/.toy/{name}" for name in "abcdef"]
    world.on_scenario = lambda: any(world.folder.glob("reports/latest/found/*")) and signal.raise_signal(signal.SIGTERM)
    outcome = world.sweep(600)
    assert outcome.verdict == "cancelled"
    assert Path(outcome.report.causes[0].manifest).exists()
    assert outcome.report.untried


def scenarios_played(world):
    played, world.played = world.played, []
    return {title for title in played if not title.startswith(("Record", "note: no fault"))}


def statuses(outcome):
    return {(row.point, fault): cell.status for row in outcome.report.grid for fault, cell in row.faults.items()}


@pytest.mark.parametrize("shards", [2, 5])
def test_shards_share_no_scenario_and_resuming_from_all_gives_one_whole_sweep(world, shards):
    world.calls = [f"write /h/.toy/{name}" for name in "abc"]
    whole = world.sweep(6000)
    everything = scenarios_played(world)
    folders, parts = [], []
    for number in range(1, shards + 1):
        folders.append(str(world.sweep(6000, {"shard": f"{number}/{shards}"}).folder))
        parts.append(scenarios_played(world))
    assert (set().union(*parts), sum(map(len, parts))) == (everything, len(everything))

    resumed = world.sweep(6000, {"resume": folders})
    assert scenarios_played(world) == set()
    assert (resumed.verdict, resumed.report.tally, statuses(resumed)) == ("passed", whole.report.tally, statuses(whole))
    assert world.sweep(1, {"resume": folders[1:]}).verdict == "inconclusive"


def test_on_the_same_build_only_the_rest_is_tried_and_a_finding_stands(world):
    world.calls = [f"write /h/.toy/{name}" for name in "abcdef"]
    world.failing = "note-ctrl-c"
    first = world.sweep(60)
    assert (first.verdict, bool(first.report.untried)) == ("failed", True)
    judged = {scenario.title for scenario in first.stories if scenario.status in ("passed", "failed")}
    scenarios_played(world)
    world.failing = None
    second = world.sweep(6000, {"resume": ["latest"]})
    assert not scenarios_played(world) & judged
    assert (second.verdict, second.report.untried) == ("failed", {})
    assert Path(second.report.causes[0].manifest).is_relative_to(second.folder)


def test_on_another_build_nothing_counts_and_the_findings_go_first_and_then_what_has_waited(world):
    world.calls = [f"write /h/.toy/{name}" for name in "abcdef"]
    world.failing = "note-ctrl-c"
    first = world.sweep(60)
    passed = {scenario.title for scenario in first.stories if scenario.status == "passed"}
    world.played, world.failing = [], None
    second = world.sweep(6000, {"resume": [str(first.folder)]}, env={"RELEASE": "2"})
    assert (second.verdict, [each.id for each in second.report.fixed]) == ("passed", ["tool-1"])
    assert "ctrl-c" in next(title for title in world.played if not title.startswith("Record"))
    assert set(world.played[-len(passed) :]) == passed


def test_a_shard_or_a_run_that_is_not_one_is_refused(world):
    for flags in ({"shard": "0/2"}, {"shard": "3/2"}, {"shard": "2"}, {"resume": ["nowhere"]}):
        with pytest.raises(Invalid, match=f"--{next(iter(flags))}"):
            world.sweep(600, flags)


@pytest.mark.parametrize("why", ["only a disposable host can tell", "did not record which files", "given by its name"])
def test_if_the_build_cannot_be_known_nothing_counts_and_the_report_says_why(world, monkeypatch, why):
    if "disposable" in why:
        monkeypatch.setattr(run_folder.choice, "DISPOSABLE", [])
    keys = {"images": ["alpine:3"]} if "name" in why else {}
    first = world.sweep(600, **keys)
    if "record" in why:
        (first.folder / "sweep.json").write_text(first.report.model_dump_json(exclude={"identity"}))
    everything = scenarios_played(world)
    second = world.sweep(600, {"resume": ["latest"]}, **keys)
    assert scenarios_played(world) == everything
    assert why in second.report.not_counted[first.report.run]
