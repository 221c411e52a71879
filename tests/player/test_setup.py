"""A profile's `setup` and `images`: done once, shared by every scenario, and gone when the run ends."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest
from support import story, toy_with, until, write

from outlast.agent import processes
from outlast.hosts.docker import images

INSTALL = """
printf '#!/bin/sh\\necho installed\\n' > ~/made; chmod +x ~/made; install ~/made /usr/local/bin/made
mkdir /var/lib/made; cat /proc/sys/kernel/random/uuid > /var/lib/made/id; docker volume create made
"""


def script(text):
    return {"run": ["sh", "-ec", text]}


def stores_in_use(cli):
    """The loop devices and the open files that are in the folder where a run keeps its bases."""
    found = []
    for path in [*Path("/sys/block").glob("loop*/loop/backing_file"), *Path("/proc").glob("[0-9]*")]:
        with contextlib.suppress(OSError):
            names = processes.open_files(int(path.name)) if path.is_dir() else [path.read_text()]
            found += [name for name in names if str(cli.state) in name]
    return found


@pytest.mark.parametrize("host", ["isolated", pytest.param("container", marks=pytest.mark.full)])
def test_every_scenario_boots_from_one_setup_and_sees_no_other_scenarios_writes(cli, engine, tmp_path, host):
    (tmp_path / "root/bin").mkdir(parents=True)
    shutil.copy(images.machine_busybox(), tmp_path / "root/bin/echo")
    made = {"name": "made/root:1", "rootfs": "root"}
    profile = toy_with(tmp_path, command="made", setup=[script(INSTALL), "--check"], images=[made])
    write_once = "for mark in ~/mark /etc/mark /var/lib/made/mark; do test ! -e $mark; touch $mark; done"
    given = [{"shell": f"{write_once}; docker create --name only outlast/busybox"}]
    expect = [
        {"command": {"args": "status", "equals": "installed"}},
        {"command": {"run": "docker run --rm made/root:1 /bin/echo made", "equals": "made"}},
        {"command": "docker volume inspect made"},
        {"command": "cat /var/lib/made/id"},
        {"file": "~/made"},
    ]
    plain = story(tmp_path / "plain.yaml", [{"power-cut": "nothing"}], expect, given)
    with_systemd = story(tmp_path / "systemd.yaml", ["change-address"], expect, given)
    words = ["--tool", profile, "--host", host, "--repeat", "2", "-n", "2"]
    cli("run", plain, with_systemd, *words, env={"DOCKER_HOST": engine})
    items = [item for result in cli.results["scenarios"] for item in result["phases"][-1]["items"]]
    ids = [item["commands"][0]["tail"] for item in items if "made/id" in item["text"]]
    assert ids == [ids[0]] * 4
    until(lambda: not stores_in_use(cli))


def test_a_failing_setup_is_one_inconclusive_with_its_output_and_a_retry_takes_the_others_along(cli, tmp_path):
    profile = toy_with(tmp_path, setup=script("echo no such $((6 * 7)) >&2; exit 7"))
    words = [story(tmp_path / "m.yaml", []), "--tool", profile, "--repeat", "3", "-n", "2", "--allow-skips"]
    said = cli("run", *words, "--retry-inconclusive", "1", code=3)
    assert "exited 7" in said
    assert "no such 42" in said
    counted = [result["verdict"] for result in cli.results["scenarios"] if not result["retried"]]
    assert sorted(counted) == ["inconclusive", "skipped", "skipped"]
    assert len(cli.results["scenarios"]) == 6


def test_the_base_goes_after_sigkill(cli, tmp_path):
    profile = toy_with(tmp_path, setup=script("head -c 10M /dev/urandom > ~/large"))
    manifest = story(tmp_path / "m.yaml", [{"run": "sleep 4242"}])
    run = cli.start("run", manifest, "--tool", profile)
    until(lambda: cli.reports.joinpath("latest").exists() and cli.logged("command-start"))
    assert stores_in_use(cli)
    os.killpg(run.pid, signal.SIGKILL)
    run.communicate()
    until(lambda: not stores_in_use(cli))
    assert sum(path.stat().st_size for path in cli.state.rglob("*")) < 1 << 20


@pytest.mark.parametrize(("also", "times"), [("true", 1), ("touch ~/in-home", 3)])
def test_a_shared_host_is_set_up_once_unless_the_result_goes_with_home(cli, engine, tmp_path, also, times):
    profile = toy_with(tmp_path, setup=script(f"echo >> {tmp_path}/count; {also}"))
    words = ["--tool", profile, "--host", "local", "--repeat", "3"]
    cli("run", story(tmp_path / "m.yaml", []), *words, env={"DOCKER_HOST": engine})
    assert (tmp_path / "count").read_text() == "\n" * times


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"setup": ["make ${{ name }}"]}, "unknown placeholder 'name'"),
        ({"images": [{"name": "a", "rootfs": "nowhere"}]}, "nowhere is not there"),
        ({"images": [{"name": "a", "root": "."}]}, "did you mean 'rootfs'"),
        ({"files": ["nowhere"]}, "nowhere is not there"),
    ],
)
def test_mistakes_are_refused(cli, tmp_path, keys, message):
    assert message in cli("validate", toy_with(tmp_path, **keys), code=2)


def test_a_root_that_is_no_archive_is_named(cli, tmp_path):
    write(tmp_path / "root.tar", "not an archive")
    profile = toy_with(tmp_path, images=[{"name": "a", "rootfs": "root.tar"}])
    assert "cannot make the image a" in cli("run", story(tmp_path / "m.yaml", []), "--tool", profile, code=3)
