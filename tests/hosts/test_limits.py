"""The limits on processes, memory and disk. The subjects are bounded, and only just pass a low limit."""

import contextlib
import os
import subprocess
from types import SimpleNamespace

import pytest
from support import CONTAINER, ISOLATED, OUTLAST, TOY, play, story, until

from outlast.agent.machine import cgroups, power
from outlast.hosts.disposable import host_limits
from outlast.hosts.protocol import HostRequest

# When a host runs short of memory, Linux may write out the unsynced files of the whole machine.
runs_out_of_memory = pytest.mark.alone(reason="reclaiming its memory would spoil another test's power cut")


@pytest.mark.parametrize(
    ("variable", "limit", "script"),
    [
        ("OUTLAST_HOST_PROCESSES", "150", "for i in $(seq 200); do sleep 20 & done >/dev/null 2>&1"),
        pytest.param(
            "OUTLAST_HOST_MEMORY", "400m", "head -c 600M /dev/zero | tail > /dev/null", marks=runs_out_of_memory
        ),
    ],
)
def test_a_host_that_meets_its_limit_says_how_to_raise_it(tmp_path, monkeypatch, variable, limit, script):
    monkeypatch.setenv(variable, limit)
    result = play(story(tmp_path / "m.yaml", [{"shell": script}]), tmp_path, TOY)
    assert result.verdict == "inconclusive"
    assert f"{variable} raises" in result.summary


@runs_out_of_memory
def test_the_hosts_of_a_run_share_their_memory(monkeypatch, engine):
    monkeypatch.setenv("OUTLAST_HOST_MEMORY", "700m")
    monkeypatch.setenv("DOCKER_HOST", engine)
    with (
        contextlib.closing(ISOLATED.open(frozenset(), HostRequest())) as first,
        contextlib.closing(CONTAINER.open(frozenset(), HostRequest())) as second,
    ):
        run_folder = os.path.dirname(first._keeper_settings().cgroups[0])
        take = ["sh", "-c", "head -c 350M /dev/zero | tail > /dev/null"]
        assert second.agent.run(take).code == 0
        assert first.agent.run(["sh", "-c", "head -c 350M /dev/zero > /tmp/kept"]).code == 0
        assert second.exhausted_limit() is None
        assert second.agent.run(take).code != 0
        assert "700 MiB of memory that they share" in second.exhausted_limit()
    assert not os.path.exists(run_folder)


def test_a_containers_own_limit_is_not_the_hosts(tmp_path):
    hog = "docker run -m 16m --memory-swap 16m outlast/busybox sh -c 'head -c 64000000 /dev/zero | tail'"
    result = play(story(tmp_path / "m.yaml", [{"shell": {"script": hog, "exit": 137}}]), tmp_path, TOY)
    assert result.verdict == "passed", result.summary


def test_the_limit_on_memory_is_within_the_callers(monkeypatch):
    monkeypatch.setenv("OUTLAST_HOST_MEMORY", "")
    folders = cgroups.folders(f"test-{os.getpid()}", "caller")
    cgroup = cgroups.HostCgroup(folders, host_limits.processes(), 600 << 20)
    join = "".join(f"echo $$ > {folder}/cgroup.procs; " for folder in folders)
    ask = [OUTLAST[0], "-c", "from outlast.hosts.disposable import host_limits; print(host_limits.memory() >> 20)"]
    try:
        for given, expected in (("", 300), ("8g", 600)):
            said = subprocess.check_output(["sh", "-c", f'{join} OUTLAST_HOST_MEMORY={given} "$@"', "sh", *ask])
            assert int(said) == expected
    finally:
        cgroup.remove()


def test_a_run_does_not_start_on_a_full_disk(cli, tmp_path):
    manifest = story(tmp_path / "m.yaml", [{"shell": "echo ran"}])
    said = cli("run", manifest, "--tool", TOY, code=3, env={"OUTLAST_FREE_DISK": "1000000g"})
    assert f"the disk of {cli.state} has under" in said
    assert not cli.reports.exists()


def test_a_host_is_switched_off_before_it_fills_the_disk(cli, tmp_path):
    """The disk is a file system in memory, which has far more room than is ever used."""
    fill = "echo waiting; sleep 100"
    manifest = story(tmp_path / "m.yaml", [{"shell": fill}])
    mounted = f'mount -t tmpfs -o size=1000g none {cli.state} && exec "$@"'
    argv = ["unshare", "--mount", "sh", "-c", mounted, "sh", *cli.argv("run", manifest, "--tool", TOY)]
    env = {**cli.env, "OUTLAST_FREE_DISK": "500g"}
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        until(lambda: run.poll() is not None or cli.logged("echo waiting"))
        shrink = ["nsenter", "--mount", f"--target={run.pid}", "mount", "-o", "remount,size=400g", cli.state]
        subprocess.run(shrink, check=True)
        said = run.communicate(timeout=90)[0]
    assert run.returncode == 3, said
    assert f"the disk of {cli.state} has under" in said


def test_switching_off_does_not_wait_for_ever(monkeypatch):
    """A process that ignores TERM stands for a boot that the kernel cannot end."""
    monkeypatch.setattr(power, "SWITCH_OFF_LIMIT_S", 0.1)
    with subprocess.Popen(["sh", "-c", "trap '' TERM; echo; exec sleep 100"], stdout=subprocess.PIPE) as stuck:
        stuck.stdout.readline()
        machine = power.Machine(SimpleNamespace(kernel="machine"), None, cgroups.HostCgroup([], 1, 1), "", "")
        machine._boot_pid = stuck.pid
        with pytest.raises(OSError, match="had not ended"):
            machine.switch_off()
        stuck.kill()
