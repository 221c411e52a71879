"""`make bench`: Outlast against a plain shell script and its peers, side by side on one private engine.

Contenders take turns within each round, after a warm-up, and the median of the rounds is reported.
"""

from __future__ import annotations

import argparse
import contextlib
import functools
import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "tests"))

from support import BOXCTL, INIT, STORY, TOY, docker, private_engine, story, toy_with, until  # noqa: E402

from outlast.agent import processes  # noqa: E402
from outlast.agent.machine import cgroups  # noqa: E402
from outlast.hosts import engine, images  # noqa: E402
from outlast.hosts.isolated import IsolatedHost  # noqa: E402
from outlast.hosts.protocol import HostFiles  # noqa: E402

BIN = Path(sys.executable).parent
Argv = list[str | Path]
KEEPER = ("--init", "--restart", "always", "--network", "none", images.BUSYBOX, "sleep", "86400")
CHAOS = """
for number in $(seq "$STORIES"); do
    export NAME=chaos$number HOME=$(mktemp -d)
    "$BOXCTL" gateway start; "$BOXCTL" create $NAME
    chaos --no-version-check --no-log-file run --journal-path "$HOME/journal.json" "$1"
    "$BOXCTL" gateway stop; "$BOXCTL" destroy $NAME --yes; rm -r "$HOME"
done
"""


def measure(argv: Argv, folder: Path, code: int = 0, **env: str) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the largest process."""
    with (folder / "output").open("w") as output:
        began = time.perf_counter()
        process = subprocess.Popen(argv, cwd=folder, env=os.environ | env, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != code:
        sys.exit(f"{argv} exited {process.returncode}:\n{(folder / 'output').read_text()[-3000:]}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def medians(rounds: int, work: Callable[[], tuple[float, ...]]) -> list[float]:
    work()
    return [statistics.median(values) for values in zip(*(work() for _ in range(rounds)), strict=True)]


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def head(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def run(*words: str | Path) -> Argv:
    return [BIN / "outlast", "run", *words, "--reports", "reports"]


def stories(folder: Path, rounds: int, count: int) -> None:
    def contenders(count: int) -> dict[str, Argv]:
        tests = "".join(f'@test "story {number}" {{\n    story bats{number}\n}}\n' for number in range(count))
        (folder / "story.bats").write_text(f". '{HERE}/peers/story.sh'\n{tests}")
        ours = run(HERE / "story.yaml", "--tool", BOXCTL, "--host", "local", "--repeat", str(count))
        loop = '. "$1"; for number in $(seq "$STORIES"); do story floor$number; done'
        by_hand = [BIN / "pytest", "-q", "--noconftest", "-p", "no:cacheprovider", "--disable-plugin-autoload"]
        return {
            "Shell script (the floor)": ["sh", "-ec", loop, "sh", HERE / "peers/story.sh"],
            "Outlast, one worker": ours,
            "Outlast, two workers": [*ours, "-n", "2"],
            "bats": ["bats", "story.bats"],
            "pytest with the Docker SDK": [*by_hand, HERE / "peers/by_hand.py"],
            "Chaos Toolkit": ["sh", "-ec", CHAOS, "sh", HERE / "peers/experiment.json"],
        }

    times: dict[str, list[float]] = {}
    for turn, size in enumerate([2, *[count] * rounds]):
        for name, argv in list(contenders(size).items())[:: -1 if turn % 2 else 1]:  # so a drift in speed favours none
            took, _ = measure(argv, folder, STORIES=str(size), BOXCTL=str(BOXCTL.with_name("boxctl")))
            times.setdefault(name, []).append(took)
    _, *floors = next(iter(times.values()))
    head(f"{count} stories", "Median, s", "Times that round's floor", "Range")
    for name, (_, *took) in times.items():
        ratios = [one / floor for one, floor in zip(took, floors, strict=True)]
        row(name, statistics.median(took), statistics.median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}")


@contextlib.contextmanager
def bare_dockerd(folder: Path) -> Iterator[str]:
    """dockerd with nothing around it but namespaces. It is killed on the way out, as by a power cut."""
    script = """
        mount -t tmpfs none /run; mount -t tmpfs none /etc/docker; mount -t tmpfs none /opt; ip link set lo up
        exec dockerd --data-root "$1/data" --cgroup-parent /outlast-bench -H "unix://$1/sock"
    """
    unshare = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--net", INIT, "--"]
    process = subprocess.Popen([*unshare, "sh", "-ec", script, "sh", folder], stderr=subprocess.DEVNULL)

    def answers() -> bool:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.connect(f"{folder}/sock")
            connection.sendall(b"GET /_ping HTTP/1.0\r\n\r\n")
            return b" 200 " in connection.recv(64)
        return False

    try:
        until(answers)
        yield f"unix://{folder}/sock"
    finally:
        processes.send([one.pid for one in processes.table().values() if one.parent == process.pid], 9)
        process.wait()
        cgroups.remove("outlast-bench")


def hosts(folder: Path, rounds: int, _stories: int) -> None:
    def once() -> tuple[float, ...]:
        data = Path(tempfile.mkdtemp(dir=folder))
        began = time.perf_counter()
        with bare_dockerd(data) as url:
            bare_start = time.perf_counter() - began
            with engine.connect({"DOCKER_HOST": url}) as client:
                images.provide_busybox(client)
            docker(url, "run", "-d", *KEEPER)
            began = time.perf_counter()
        with bare_dockerd(data):
            bare_restart = time.perf_counter() - began
        return bare_start, bare_restart, *times_of_a_host(set()), *times_of_a_host({"systemd"})

    def times_of_a_host(needs: set[str]) -> tuple[float, float, float]:
        began = time.perf_counter()
        with contextlib.closing(IsolatedHost.open(frozenset(needs), HostFiles())) as host:
            start = time.perf_counter() - began
            host.agent.run(["docker", "run", "-d", *KEEPER])
            host.sync()
            marks = [time.perf_counter()]
            for restart in (host.reboot, lambda: host.power_cut("data")):
                restart()
                marks.append(time.perf_counter())
        return start, marks[1] - marks[0], marks[2] - marks[1]

    bare_start, bare_restart, start, reboot, cut, systemd_start, systemd_reboot, _ = medians(rounds * 3, once)
    head("`isolated`", "Outlast, s", "Bare dockerd, s", "Ratio")
    for name, ours, bare in (
        ("Fresh host", start, bare_start),
        ("Reboot", reboot, bare_restart),
        ("Power cut", cut, bare_restart),
        ("Fresh host with systemd", systemd_start, bare_start),
        ("Reboot with systemd", systemd_reboot, bare_restart),
    ):
        row(name, ours, bare, ours / bare)


def bases(folder: Path, rounds: int, _: int) -> None:
    """A scenario's time here includes starting and removing its host. The first, which makes the base, is left out."""

    def scenario_on_a_base(megabytes: int) -> float:
        fill = f"head -c {megabytes}M /dev/urandom > /opt/large"
        profile = toy_with(folder, setup={"run": ["sh", "-c", fill]})
        manifest = story(folder / "s.yaml", [{"tool": "create"}], [{"container": "running"}])
        measure(run(manifest, "--tool", profile, "--repeat", str(1 + rounds * 2)), folder)
        scenarios = json.loads((folder / "reports/latest/results.json").read_text())["scenarios"]
        return float(statistics.median(scenario["duration_s"] for scenario in scenarios[1:]))

    empty, large = medians(2, lambda: (scenario_on_a_base(0), scenario_on_a_base(1024)))
    head("A scenario on a base", "Empty, s", "1 GB, s", "Ratio")
    row("One container", empty, large, large / empty)


def commands(folder: Path, rounds: int, _: int) -> None:
    (folder / "many").mkdir()
    for number in range(1000):
        shutil.copy(STORY, folder / f"many/{number}.yaml")
    head("Command", "Median, s")
    for name, words in (
        ("`outlast --help`", ["--help"]),
        ("`validate`, 1,000 manifests", ["validate", "many", "--tool", BOXCTL]),
    ):
        row(name, medians(rounds * 2, functools.partial(measure, [BIN / "outlast", *words], folder))[0])


def scale(folder: Path, rounds: int, _: int) -> None:
    def scenarios(size: int) -> Argv:
        return run(story(folder / "s.yaml", []), "--tool", TOY, "--host", "local", "--repeat", str(size))

    def with_state(script: str) -> Argv:
        given = [{"tool": "register"}, {"shell": script}]
        manifest = story(folder / "s.yaml", [{"tool": "status"}], [{"registry-entry": "preserved"}, "unchanged"], given)
        return run(manifest, "--tool", TOY, "--host", "local")

    def entries(size: int) -> Argv:
        toys = {f"toy{number}": {"size": number, "ready": True} for number in range(size)}
        (folder / "toys.json").write_text(json.dumps({"toys": {"OURS": {"size": 1}, **toys}}, indent=1))
        return with_state(f"sed s/OURS/${{{{ name }}}}/ {folder}/toys.json > ~/.toy/toys.json")

    def files(size: int) -> Argv:
        return with_state(f"for number in $(seq {size}); do echo $number > ~/.toy/$number; done")

    head("Ten times as many", "Seconds", "Ratio", "Peak MB", "Ratio")
    for name, make, size in (
        ("scenarios", scenarios, 20),
        ("registry entries", entries, 1000),
        ("state files", files, 1000),
    ):
        (took, peak), (more_time, more_peak) = (
            medians(rounds, functools.partial(measure, make(count), folder)) for count in (size, size * 10)
        )
        times, peaks = f"{took:.1f} to {more_time:.1f}", f"{peak:.0f} to {more_peak:.0f}"
        row(f"{size:,} to {size * 10:,} {name}", times, more_time / took, peaks, more_peak / peak)


def flood(folder: Path, *_: int) -> None:
    do = [{"shell": {"script": "yes 0123456789012345678901234567890123456789 | head -c 1G", "timeout": "10m"}}]
    argv = run(story(folder / "s.yaml", do, [{"file": "nothing"}]), "--tool", TOY)
    took, peak = measure(argv, folder, code=1, TOY_TOKEN="a-declared-secret")
    kept = sum(path.stat().st_size for path in (folder / "reports/latest").resolve().rglob("*")) / 1e6
    head("A tool that prints 1 GB", "Seconds", "Peak MB", "Run folder, MB")
    row("With a declared secret, one run", took, peak, kept)


PARTS = {part.__name__: part for part in (stories, hosts, bases, commands, scale, flood)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--stories", type=int, default=20)
    arguments = parser.parse_args()
    with private_engine() as url, tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.environ["DOCKER_HOST"] = url
        with engine.connect({"DOCKER_HOST": url}) as client:
            images.provide_busybox(client)
            print(f"{os.cpu_count()} cores, Docker {client.info().version}, Python {sys.version.split()[0]}")
        for name in arguments.parts:
            PARTS[name](Path(folder), arguments.rounds, arguments.stories)


if __name__ == "__main__":
    main()
