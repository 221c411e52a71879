"""What it costs to start, reboot and cut an `isolated` host, and to boot one from a base."""

from __future__ import annotations

import contextlib
import json
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import Settings, measure, medians, outlast, print_heading, print_row, remove_cgroups
from support import INIT, ISOLATED, docker, story, toy_with, until

from outlast.agent import processes
from outlast.hosts.docker import engine, images
from outlast.hosts.protocol import HostRequest

ROUNDS = 9
CONTAINER = ("--init", "--restart", "always", "--network", "none", images.BUSYBOX, "sleep", "86400")


def hosts(settings: Settings) -> None:
    def once() -> tuple[float, ...]:
        return *_times_of_bare_dockerd(settings.folder), *_times_of_a_host(set()), *_times_of_a_host({"systemd"})

    bare_start, bare_restart, start, reboot, cut, systemd_start, systemd_reboot, _ = medians(ROUNDS, once)
    print_heading("Event", "Outlast, s", "Bare dockerd, s", "Ratio")
    for name, ours, bare in (
        ("A fresh host", start, bare_start),
        ("Reboot", reboot, bare_restart),
        ("Power cut", cut, bare_restart),
        ("A fresh host with systemd", systemd_start, bare_start),
        ("Reboot with systemd", systemd_reboot, bare_restart),
    ):
        print_row(name, ours, bare, ours / bare)


def bases(settings: Settings) -> None:
    """A scenario's time here includes starting and removing its host. The first, which makes the base, is left out."""
    folder = settings.folder

    def scenario_on_a_base(megabytes: int) -> float:
        profile = toy_with(folder, setup={"run": ["sh", "-c", f"head -c {megabytes}M /dev/urandom > /opt/large"]})
        manifest = story(folder / "s.yaml", [{"tool": "create"}], [{"container": "running"}])
        measure(outlast("run", manifest, "--tool", profile, "--repeat", str(1 + ROUNDS)), folder)
        scenarios = json.loads((folder / "reports/latest/results.json").read_text())["scenarios"]
        return float(statistics.median(scenario["duration_s"] for scenario in scenarios[1:]))

    empty, large = scenario_on_a_base(0), scenario_on_a_base(1024)
    print_heading("A scenario on a base", "Empty, s", "1 GB, s", "Ratio")
    print_row("One container", empty, large, large / empty)


def _times_of_a_host(needs: set[str]) -> tuple[float, float, float]:
    began = time.perf_counter()
    with contextlib.closing(ISOLATED.open(frozenset(needs), HostRequest())) as host:
        host.wake_engine()
        start = time.perf_counter() - began
        host.agent.run(["docker", "run", "-d", *CONTAINER])
        host.sync()
        before_reboot = time.perf_counter()
        host.reboot()
        before_cut = time.perf_counter()
        host.power_cut("data")
        return start, before_cut - before_reboot, time.perf_counter() - before_cut


def _times_of_bare_dockerd(folder: Path) -> tuple[float, float]:
    data = Path(tempfile.mkdtemp(dir=folder))
    began = time.perf_counter()
    with _bare_dockerd(data) as url:
        start = time.perf_counter() - began
        with engine.connect({"DOCKER_HOST": url}) as client:
            images.provide_busybox(client)
        docker(url, "run", "-d", *CONTAINER)
        began = time.perf_counter()
    with _bare_dockerd(data):
        return start, time.perf_counter() - began


@contextlib.contextmanager
def _bare_dockerd(folder: Path) -> Iterator[str]:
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
        processes.send([child.pid for child in processes.table().values() if child.parent == process.pid], 9)
        process.wait()
        remove_cgroups("outlast-bench")
