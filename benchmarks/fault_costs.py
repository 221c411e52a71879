"""The CPU time of one more fault, and what files that no verb touches add to a sweep."""

from __future__ import annotations

import bisect
import contextlib
import itertools
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
import yaml
from measuring import Settings, measure, outlast, print_heading, print_row
from support import BOXCTL

from outlast.model import results

SAMPLE_EVERY_S = 0.05
IDLE_S = 8
FILES = (300, 3000)
NEIGHBOUR = "${{ name }}b"
DRAFT, REGISTRY = {"write": "~/.boxctl/.boxes.json.draft"}, {"rename": "~/.boxctl/boxes.json"}
# Each has a point of `create` and one of `destroy`.
PAIRS = (
    (DRAFT, {"unlink": "~/.boxctl/onboarding/*"}),
    (REGISTRY, {"api": "DELETE /containers/*"}),
    ({"api": "POST /containers/create"}, {"api": "DELETE /volumes/*"}),
    ({"api": "POST /containers/*/start"}, DRAFT),
    ({"write": "~/.boxctl/onboarding/*"}, REGISTRY),
    ({"rename": "~/.boxctl/onboarding/*"}, REGISTRY),
)


def costs(settings: Settings) -> None:
    """One scenario runs at a time, so all that the machine does meanwhile is its cost.

    Each figure is half the median for a fault in `create` and one in `destroy` after it. The machine's speed drifts, so
    the manifest is played both before the sweep and after it.
    """
    print_heading("CPU seconds for one more", "In a sweep", "In one long manifest", "Ratio")
    for name, faults, interrupts in (
        ("Kill or Ctrl-C", ["kill", "ctrl-c"], ["KILL", "INT"]),
        ("Power cut", ["power-cut"], ["power-cut"]),
    ):
        before = _in_one_manifest(settings.folder, interrupts)
        swept = statistics.median(_in_a_sweep(settings.folder, faults)) / 2
        chained = statistics.median([*before, *_in_one_manifest(settings.folder, interrupts)]) / 2
        print_row(name, swept, chained, swept / chained)


def untouched(settings: Settings) -> None:
    """The sweeps take turns, and each figure is the mean of two."""
    seconds: dict[int, list[float]] = {count: [] for count in FILES}
    for count in (*FILES, *reversed(FILES)):
        script = f"mkdir -p .boxctl/kept; for n in $(seq {count}); do echo file $n > .boxctl/kept/$n; done"
        profile = _small_boxctl(settings.folder, setup=[{"run": ["sh", "-c", script]}])
        faults = [f"--fault={name}" for name in ("kill", "api-error", "disk-full", "power-cut")]
        seconds[count].append(measure(outlast("sweep", "destroy", "--tool", profile, *faults), settings.folder).seconds)
    few, many = map(statistics.mean, seconds.values())
    print_heading("Files that no verb touches", *(f"{count:,}" for count in FILES), "Ratio")
    print_row("Seconds for a sweep of `destroy`", round(few), round(many), many / few)


def _small_boxctl(folder: Path, **more: object) -> Path:
    """Only `create` and `destroy` are swept."""
    profile = yaml.safe_load(BOXCTL.read_text())
    del profile["builds"], profile["verbs"]["create"]["variants"]
    profile |= {
        "command": str(BOXCTL.parent / "boxctl"),
        "files": [str(BOXCTL.parent / "boxlib")],
        "verbs": {verb: profile["verbs"][verb] for verb in ("create", "status", "destroy", "start")},
        "sweep": {"skip": dict.fromkeys(("status", "start"), "The manifest does not strike it")},
    }
    path = folder / "small-boxctl.yaml"
    path.write_text(yaml.safe_dump(profile | more))
    return path


def _in_a_sweep(folder: Path, faults: list[str]) -> list[float]:
    """The first faults of each verb pay for a host and an instance. Each further pair shares one instance."""
    words = ["--tool", _small_boxctl(folder), "-n", "1", *(f"--fault={name}" for name in faults)]
    with _cpu_clock() as cpu_between:
        measure(outlast("sweep", *words), folder)
    played = results.load(folder / "reports/latest" / results.FILE).scenarios
    pairs = [(first, second) for first, second in itertools.pairwise(played) if first.has_left_its_instance]
    return [cpu_between(first.start, second.start + second.duration_s) for first, second in pairs if first.host_used_by]


def _in_one_manifest(folder: Path, interrupts: list[str]) -> list[float]:
    """It strikes the two verbs in turn on one host, and checks little. So it shows the least that a fault can cost."""
    neighbour = [{"tool": {"verb": "create", "name": NEIGHBOUR}}, {"put-data": {"name": NEIGHBOUR}}]
    phases: list[dict[str, Any]] = [{"name": "neighbour", "do": neighbour}]
    for by in interrupts:
        for in_create, in_destroy in PAIRS:
            phases.append(_phase(len(phases), "create", {"by": by, **in_create}, "present", "running"))
            phases.append(_phase(len(phases), "destroy", {"by": by, **in_destroy}, "absent", "absent"))
    (folder / "chain.yaml").write_text(yaml.safe_dump({"version": 1, "phases": phases}))
    with _cpu_clock() as cpu_between:
        measure(outlast("run", "chain.yaml", "--tool", _small_boxctl(folder)), folder)
    (result,) = results.load(folder / "reports/latest" / results.FILE).scenarios
    pairs = zip(result.phases[1::2], result.phases[2::2], strict=True)
    return [cpu_between(first.start, second.start + second.duration_s) for first, second in pairs]


def _phase(number: int, verb: str, interrupt: dict[str, str], entry: str, container: str) -> dict[str, Any]:
    steps = [{"verb": verb, "interrupt": interrupt}, {"verb": "status", "exit": "any"}, {"verb": verb, "exit": "any"}]
    kept = [{probe: {"state": "preserved", "name": NEIGHBOUR}} for probe in ("registry-entry", "container")]
    expect = [{"registry-entry": entry}, {"container": container}, *kept]
    return {"name": f"fault-{number}", "do": [{"tool": step} for step in steps], "expect": expect}


@contextlib.contextmanager
def _cpu_clock() -> Iterator[Callable[[float, float], float]]:
    """Yield a function that says afterwards how many CPU seconds the machine used between two times of day.

    What it uses while idle is left out. A sweep waits to see that instances stay up, and would be charged for that.
    """
    times: list[float] = []
    used: list[float] = []
    has_ended = threading.Event()

    def sample() -> None:
        while not has_ended.wait(SAMPLE_EVERY_S):
            cpu = psutil.cpu_times()
            times.append(time.time())
            used.append(cpu.user + cpu.nice + cpu.system + cpu.irq + cpu.softirq)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        time.sleep(IDLE_S)
        idle_rate = (used[-1] - used[0]) / (times[-1] - times[0])

        def between(start: float, end: float) -> float:
            in_all = used[bisect.bisect(times, end) - 1] - used[bisect.bisect(times, start) - 1]
            return in_all - idle_rate * (end - start)

        yield between
    finally:
        has_ended.set()
        thread.join()
