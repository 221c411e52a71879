"""One contract for every host back end, and what only some of them promise."""

import contextlib
import os
import subprocess
import time
import uuid
from pathlib import Path

import pytest
from support import CONTAINER, DOCKER_GROUP, ISOLATED, ROOT, STORY, TOY, copy_suite, docker, play, sh, story, until

from outlast.agent import processes
from outlast.agent.machine import disks
from outlast.errors import Skipped
from outlast.hosts import choice
from outlast.hosts.protocol import HostRequest
from outlast.hosts.shared import local_agent
from outlast.hosts.shared.local import LocalHost

BACKENDS = {"isolated": ISOLATED, "container": CONTAINER, "local": LocalHost, "ssh": None}
DISPOSABLE = ("isolated", "container")
# `make test` runs the slower stories on two back ends, and `make test-full` runs them on all four.
TIERED_BACKENDS = ("isolated", "local", *(pytest.param(name, marks=pytest.mark.full) for name in ("container", "ssh")))


@pytest.fixture
def backend(request, monkeypatch):
    if request.param == "ssh":
        lab = request.getfixturevalue("lab")
        lab.add("one")
        return choice.choose("one", str(lab.inventory()))
    if request.param != "isolated":
        monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("engine"))
    return BACKENDS[request.param]


def on(*names):
    return pytest.mark.parametrize("backend", names, indirect=True)


def opened(backend, *needs):
    return contextlib.closing(backend.open(frozenset(needs), HostRequest(suite=(TOY.parent,))))


def commands(host):
    return [process.command for process in host.agent.processes()]


@on(*BACKENDS)
def test_commands_files_and_docker(backend):
    with opened(backend) as host:
        assert sh(host, "ls -A")["output"] == ""
        ran = sh(host, "echo out; echo made > file; exit 3")
        assert (ran["code"], ran["output"]) == (3, "out\n")
        assert host.agent.read(f"{host.home}/file") == b"made\n"
        assert host.agent.read(f"{host.home}/none") is None
        assert sh(host, f"{host.place(TOY.with_name('toy'))} --version")["output"] == "toy 1.2.3\n"
        labels = {"contract": host.token}
        host.own(labels)
        script = f"docker run --label contract={host.token} --network none outlast/busybox echo inside"
        assert sh(host, script)["output"] == "inside\n"
        assert len(host.docker.containers(all=True, filters={"label": f"contract={host.token}"})) == 1
        flags = f"-d --init --label contract={host.token} --network none --hostname its-own"
        script = f"docker exec $(docker run {flags} outlast/busybox sleep 4242) cat /etc/hostname"
        assert sh(host, script)["output"] == "its-own\n"
    with opened(backend) as second:
        assert sh(second, "ls -A")["output"] == ""
        assert second.docker.containers(all=True, filters={"label": f"contract={host.token}"}) == []


@on(*TIERED_BACKENDS)
def test_a_deadline_ends_the_whole_tree_but_not_an_earlier_daemon(backend):
    with opened(backend) as host:
        assert not sh(host, "setsid sleep 4242 &")["timed_out"]
        script = """
            setsid sh -c 'trap "" TERM; (sleep 5001 &); sleep 5002' &
            trap 'echo terminated' TERM
            while :; do sleep 5003 & wait || true; done
        """
        began = time.monotonic()
        ran = sh(host, script, limit=0.5)
        assert time.monotonic() - began < 3.5
        assert ran["timed_out"]
        assert "terminated" in ran["output"]
        assert commands(host) == ["sleep 4242"]
        held = sh(host, "setsid sleep 5004 &", limit=0.5, until_closed=True)
        assert (held["timed_out"], held["code"], held["holders"][0]["command"]) == (True, 0, "sleep 5004")
        assert commands(host) == ["sleep 4242"]


@on(*TIERED_BACKENDS)
def test_the_simulated_reboot_story_with_a_broken_api_call(backend, tmp_path):
    do = ["stop-container", {"break-api": "GET /containers/json"}, {"tool": {"verb": "status", "exit": "nonzero"}}]
    do += [{"tool": {"verb": "register", "interrupt": {"by": "KILL", "write": "~/.toy/*"}}}]
    expect = [{"registry-entry": "preserved"}, {"container": "preserved"}, {"container": "stopped"}]
    result = play(story(tmp_path / "s.yaml", do, expect, [{"tool": "create"}]), tmp_path, backend=backend)
    assert result.verdict == "passed", result.summary


@on(*DISPOSABLE, pytest.param("ssh", marks=pytest.mark.alone(reason="its `sync` would spoil another test's power cut")))
def test_reboot_and_power_cut(backend):
    with opened(backend, "reboot", "power-cut") as host:
        sh(host, "docker run -d --init --restart always --network none outlast/busybox sleep 4242; echo kept > kept")
        boots = {host.agent.facts["boot_id"]}
        host.reboot()
        boots.add(host.agent.facts["boot_id"])
        host.sync()
        sh(host, "echo lost > lost")
        host.power_cut("data")
        boots.add(sh(host, "cat /proc/sys/kernel/random/boot_id")["output"].strip())
        assert len(boots) == 3
        assert [host.agent.read(f"{host.home}/{name}") for name in ("kept", "lost")] == [b"kept\n", b""]
        assert [one["State"] for one in host.docker.containers()] == ["running"]


@on(*DISPOSABLE)
def test_the_tool_cannot_change_the_machine(backend, tmp_path):
    name = f"outlast-{uuid.uuid4().hex}"
    with opened(backend) as host:
        assert sh(host, f"touch /etc/{name} /tmp/{name} /var/tmp/{name}")["code"] == 0
        for target in (f"{TOY.parent}/{name}", "/proc/sys/kernel/domainname"):
            assert "Read-only" in sh(host, f"echo x > {target}")["output"]
        assert sh(host, "test ! -w /proc/sysrq-trigger; find /dev -type b")["output"] == ""
        assert sh(host, "test ! -w /proc/sysrq-trigger")["code"] == 0
        assert "default" not in sh(host, "ip route")["output"]
    assert not [folder for folder in ("/etc", "/tmp", "/var/tmp", TOY.parent) if Path(folder, name).exists()]


def test_a_cut_is_refused_for_a_file_system_that_is_not_the_hosts(tmp_path, monkeypatch):
    sent = []
    monkeypatch.setattr(disks.fcntl, "ioctl", lambda *arguments: sent.append(arguments))
    stray = disks.Disk.__new__(disks.Disk)
    stray.top = stray._device = os.open(tmp_path, os.O_RDONLY)
    with pytest.raises(OSError, match="refusing"):
        stray.cut(1)
    os.close(stray._device)
    assert sent == []


@on("container")
def test_without_loop_devices_a_container_host_reboots_but_offers_no_power_cut(backend, monkeypatch):
    monkeypatch.setattr("outlast.hosts.disposable.container.DEVICES", [])
    with opened(backend, "reboot") as host:
        sh(host, "echo kept > kept; docker run --network none outlast/busybox true")
        host.reboot()
        assert host.agent.read(f"{host.home}/kept") == b"kept\n"
        assert len(host.docker.containers(all=True)) == 1
    with pytest.raises(Skipped, match="needs power-cut"):
        opened(backend, "power-cut")


@pytest.mark.full
def test_a_user_in_the_docker_group_gets_the_container_host(cli, engine):
    home = copy_suite(cli.state / "suite")
    subprocess.run(["chown", "-R", "65534", cli.state], check=True)
    # The right to read is only for reaching this Python, which may be in root's home.
    user = ["setpriv", "--reuid=65534", "--regid=65534", f"--groups={DOCKER_GROUP}"]
    user += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    cli.reports = home / "reports"
    env = {"DOCKER_HOST": engine, "HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    said = cli("run", "boxctl/real-reboot-recovery", cwd=home, env=env, prefix=user)
    assert "host: container (chosen by auto)" in said
    assert (cli.only["verdict"], cli.only["host"]) == ("passed", "container")
    assert not cli.tokens()


def test_what_a_shared_host_lacks_is_skipped(cli, engine):
    env = {"DOCKER_HOST": engine}
    both = ("boxctl/post-reboot-recovery", "boxctl/real-reboot-recovery", "--host", "local")
    said = cli("run", *both, code=3, env=env)
    assert "needs reboot, which the host 'local' does not offer" in said
    assert "pass --allow-skips" in said
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["passed", "skipped"]
    cli("run", *both, "--allow-skips", env=env)
    assert "pass --allow-skips" not in cli("run", *both[1:], "--allow-skips", code=3, env=env)
    assert docker(engine, "ps", "-aq", "--filter", "label=boxctl.dev/box") == ""


@on("local")
@pytest.mark.parametrize(
    ("step", "refusal"),
    [
        ({"write-file": "${{ outside }}/file"}, "outside the run's own HOME"),
        ({"remove-file": "link/file"}, "outside the run's own HOME"),
        ({"damage-file": "../../file"}, "outside the run's own HOME"),
        ({"remove-container": {"name": "bystander"}}, "it must contain ${{ name }}"),
        ({"tool": {"verb": "destroy", "name": "bystander"}}, "it must contain ${{ name }}"),
        ({"kill-process": "sleep 98765"}, "among this run's own"),
    ],
)
def test_a_shared_host_refuses_what_is_not_the_runs(backend, engine, tmp_path, step, refusal):
    file = tmp_path / "file"
    file.write_text("mine")
    bystander = docker(engine, "create", "--label", "toy=bystander", "outlast/busybox")
    with subprocess.Popen(["sleep", "98765"]) as process:
        manifest = story(tmp_path / "s.yaml", [{"run": ["ln", "-s", str(tmp_path), "link"]}, step])
        manifest.write_text(manifest.read_text().replace("${{ outside }}", str(tmp_path)))
        result = play(manifest, tmp_path, backend=backend)
        assert process.poll() is None
        process.kill()
    assert (result.verdict, file.read_text()) == ("inconclusive", "mine")
    assert refusal in result.failure.message
    docker(engine, "rm", bystander)


def test_local_follows_the_docker_context(cli, engine, tmp_path):
    env = {"DOCKER_CONFIG": str(tmp_path / "docker")}
    cli.execute(["docker", "context", "create", "mine", "--docker", f"host={engine}"], env=env)
    cli.execute(["docker", "context", "use", "mine"], env=env)
    assert f"with the engine at {engine}" in cli("run", STORY, "--tool", TOY, "--host", "local", env=env)


def test_an_unreachable_engine_gets_one_clear_line(cli, tmp_path):
    cli("run", STORY, "--tool", TOY, "--host", "local", code=3, env={"DOCKER_HOST": f"unix://{tmp_path}/none"})
    assert (
        cli.only["failure"]["message"]
        == f"cannot reach the Docker engine at unix://{tmp_path}/none: No such file or directory"
    )
    until(lambda: not cli.tokens())


def test_images_are_loaded_from_an_archive_or_the_machines_engine(cli, engine, tmp_path):
    for tag in ("saved:1", "named:1"):
        docker(engine, "tag", "outlast/busybox", tag)
    docker(engine, "save", "-o", str(tmp_path / "saved.tar"), "saved:1")
    profile = tmp_path / "imaged.yaml"
    profile.write_text(
        "version: 1\ncommand: docker\nverbs: {list: images}\nregistry: none\nimages: [saved.tar, 'named:1']"
    )
    manifest = story(tmp_path / "s.yaml", [{"tool": "list"}], [{"output": {"contains": ["saved", "named"]}}])
    cli("run", manifest, "--tool", profile, env={"DOCKER_HOST": engine}, cwd=ROOT)


@on("local")
def test_a_spare_agent_serves_one_host_and_is_replaced_if_it_has_died(backend):
    with opened(backend) as first:
        (spare,) = local_agent._spares
    with opened(backend) as second:
        assert second.token == spare.token != first.token
        assert second.agent.run(["true"]).code == 0
        assert processes.marked(f"OUTLAST_OWNER={second.token}")
    assert not processes.marked(f"OUTLAST_OWNER={second.token}")

    (dead,) = local_agent._spares
    dead.process.kill()
    dead.process.wait()
    with opened(backend) as third:
        assert third.token != dead.token
        assert third.agent.run(["true"]).code == 0
