"""A disposable host protects the machine. These tests only look, at modes, mounts, rights and markers of their own."""

import contextlib
import os
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import CONTAINER, ISOLATED, TOY, play, story, toy_with, write

from outlast.agent.machine import capabilities

WITHHELD = sum(1 << number for number in capabilities.WITHHELD.values())
SETTINGS = "/proc/sys/kernel/panic /proc/sys/vm/overcommit_memory /proc/irq/default_smp_affinity /sys/kernel/rcu_normal"
# Opening the device that hands out loop devices does nothing to it.
IS_CONFINED = f"""
set -x
for setting in {SETTINGS}; do
    test -e $setting
    grep " ${{setting%/*}} \\| /sys \\| /proc/sys " /proc/mounts | grep -q " ro[, ]"
done
test $((0x$(sed -n 's/CapBnd:.//p' /proc/self/status) & {WITHHELD})) = 0
mknod /dev/marker c 10 237
(true < /dev/marker) 2>&1 | grep 'not permitted'
"""
CANNOT_WRITE = f"for setting in {SETTINGS} /proc/sysrq-trigger; do test ! -w $setting; done"
# This is what `--privileged` gives on Docker 23 and later. On older engines that flag fails here.
PRIVILEGED = "--cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt systempaths=unconfined"
PRIVILEGED += " --security-opt seccomp=unconfined --device-cgroup-rule 'a *:* rwm'"


@pytest.fixture(params=["isolated", "container"])
def backend(request, monkeypatch):
    if request.param == "isolated":
        return ISOLATED
    monkeypatch.setenv("DOCKER_HOST", request.getfixturevalue("engine"))
    return CONTAINER


@pytest.fixture
def home(monkeypatch):
    """A person's home, on the machine's own disk."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        monkeypatch.setenv("HOME", folder)
        yield Path(folder)


def script(path, text):
    write(path, text).chmod(0o755)
    return path


def holds(folder, *scripts, profile=TOY, backend=ISOLATED, sudo=False):
    checks = [{"command": {"shell": f"set -e\n{text}", "sudo": sudo}} for text in scripts]
    result = play(story(folder / "m.yaml", [], checks), folder, profile, backend)
    assert result.verdict == "passed", result.failure


@pytest.mark.parametrize("needs", [[], ["systemd"]], ids=["plain", "systemd"])
def test_the_kernel_and_the_devices_are_out_of_reach(tmp_path, backend, needs):
    in_container = f"{IS_CONFINED}\nmkdir /new; mount -t sysfs sysfs /new; grep ' /new sysfs ro' /proc/mounts"
    in_container += "\necho 1 > /proc/sys/net/ipv4/ip_forward"
    holds(
        tmp_path,
        f"{IS_CONFINED}\n{CANNOT_WRITE}\ntest -w /proc/sys/net/ipv4/ip_forward",
        f"mount -o remount,rw /sys; mount -o remount,rw /proc/sys; {CANNOT_WRITE}",
        f"unshare --mount --pid --net --fork --mount-proc sh -ec 'mount -t sysfs sysfs /sys; {CANNOT_WRITE}'",
        "mkdir new; ! mount -t debugfs none new",
        f"docker run -i {PRIVILEGED} outlast/busybox sh -e <<'END'\n{in_container}\nEND",
        'test "$(getent passwd $(id -u) | cut -d: -f6)" = "$HOME"',
        profile=toy_with(tmp_path, needs=needs),
        backend=backend,
    )


def test_an_ordinary_container_is_as_on_a_real_machine(tmp_path):
    flags = "--sysctl kernel.msgmax=4242 --sysctl net.ipv4.ip_default_ttl=42 --domainname own"
    settings = "/proc/sys/kernel/msgmax /proc/sys/net/ipv4/ip_default_ttl /proc/sys/kernel/domainname"
    holds(
        tmp_path,
        f'test "$(docker run {flags} outlast/busybox cat {settings} | xargs)" = "4242 42 own"',
        "docker run --cap-add NET_ADMIN outlast/busybox sh -c '! echo 1 > /proc/sys/net/ipv4/ip_forward'",
        'test "$(docker run outlast/busybox cat /proc/1/comm)" = cat',
    )


def test_a_home_shows_its_programs_and_nothing_else(tmp_path, backend, home, monkeypatch):
    """The layouts are those of nvm, pyenv, pipx and cargo."""
    node = home / ".nvm/versions/node/v22"
    script(node / "lib/node_modules/app/bin/app.js", '#!/usr/bin/env sh\ncat "$(dirname "$(realpath "$0")")/../name"')
    write(node / "lib/node_modules/app/name", "nvm")
    (node / "bin").mkdir()
    (node / "bin/by-nvm").symlink_to("../lib/node_modules/app/bin/app.js")
    script(home / ".pyenv/shims/by-pyenv", f'#!/bin/sh\nexec "{home}/.pyenv/libexec/pyenv"')
    script(home / ".pyenv/libexec/pyenv", f"#!/bin/sh\ncat {home}/.pyenv/version")
    write(home / ".pyenv/version", "pyenv")
    venv = home / ".local/share/pipx/venvs/app"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    write(home / "src/app/app.py", "print('pipx')")
    write(next(venv.glob("lib/*/site-packages")) / "app.pth", f"{home}/src/app\n")
    script(venv / "bin/by-pipx", f"#!{venv}/bin/python\nimport app")
    (home / ".local/bin").mkdir()
    (home / ".local/bin/by-pipx").symlink_to(venv / "bin/by-pipx")
    script(home / ".cargo/bin/by-cargo", "#!/bin/sh\necho cargo")
    folders = [node / "bin", home / ".pyenv/shims", home / ".local/bin", home / ".cargo/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    private = [".ssh/id_ed25519", ".netrc", ".cargo/credentials.toml", ".local/share/keyrings/login", "notes/diary"]
    for name in [*private, "notes/listed"]:
        write(home / name, "marker")

    holds(
        tmp_path,
        'for name in nvm pyenv pipx cargo; do test "$(by-$name)" = $name; done',
        f'test "$(grep -rl marker {home})" = {home}/notes/listed',
        f"echo changed > {home}/.pyenv/version",
        profile=toy_with(tmp_path, files=[str(home / "notes/listed")]),
        backend=backend,
    )
    assert (home / ".pyenv/version").read_text() == "pyenv"


def test_a_suite_that_is_a_whole_home_shows_no_dot_file(tmp_path, home):
    for name in (".ssh/id_ed25519", "data/seed"):
        write(home / name, "marker")
    holds(tmp_path, f'test "$(grep -rl marker {home})" = {home}/data/seed', profile=toy_with(home))


def test_no_socket_of_the_machine_answers(tmp_path, backend):
    with contextlib.ExitStack() as stack:
        top = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        other_mount = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        profile = toy_with(top / "suite", files=[str(other_mount)])
        paths = [top / "beside", top / "suite/inside", other_mount / "listed"]
        for path in paths:
            stack.enter_context(socket.create_server(str(path), family=socket.AF_UNIX))
        connect = "import socket, sys; sys.exit(not socket.socket(socket.AF_UNIX).connect_ex(sys.argv[1]))"
        checks = [f"test -S {path}; python3 -c '{connect}' {path}" for path in paths]
        holds(tmp_path, *checks, profile=profile, backend=backend)


def test_an_account_is_let_in_without_changing_a_real_mode(tmp_path, home):
    closed = home / "closed"
    tool = script(closed / "bin/tool", "#!/bin/sh\necho ran")
    for path in (closed, tool):
        path.chmod(0o700)
    (tmp_path / "link").symlink_to(closed)
    profile = toy_with(tmp_path, user="dev", command=str(tmp_path / "link/bin/tool"))
    holds(tmp_path, f'test "$({tmp_path}/link/bin/tool)" = ran', profile=profile)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, closed, tool)] == [0o700] * 3


def test_an_account_can_log_in_when_outlast_is_run_from_a_login(cli, tmp_path):
    manifest = story(tmp_path / "m.yaml", [{"shell": "systemctl --user show-environment"}])
    logged_in = ["sh", "-ec", 'echo 4242 > /proc/self/loginuid; exec "$@"', "sh"]
    cli("run", manifest, "--tool", toy_with(tmp_path, user="dev"), prefix=logged_in)


# The setting belongs to the host's own namespace, so the machine would be unharmed even if the write got through.
TUNE = "echo 4242 > /proc/sys/kernel/msgmax"


@pytest.mark.parametrize(
    ("create", "expect", "verdict", "said"),
    [
        (TUNE, "true", "inconclusive", "cannot change the machine's kernel"),
        ("cat HOME/.netrc", "true", "inconclusive", "list it in the profile's `files`"),
        (f"{TUNE}; true", "false", "failed", "exited 1"),
        (f"{TUNE}; true", "true", "passed", ""),
    ],
    ids=["stopped by the kernel's guard", "stopped by a hidden file", "warned and broken", "warned and correct"],
)
def test_a_tool_that_the_host_stops_is_not_blamed(tmp_path, home, create, expect, verdict, said):
    write(home / ".netrc", "marker")
    tool = script(tmp_path / "tool", f"#!/bin/sh\n{create.replace('HOME', str(home))}")
    manifest = story(tmp_path / "m.yaml", [{"tool": {"verb": "create", "exit": "any"}}], [{"command": {"run": expect}}])
    result = play(manifest, tmp_path, toy_with(tmp_path, command=str(tool)))
    assert result.verdict == verdict, result.summary
    assert said in result.summary


def test_a_container_that_the_host_stops_is_not_blamed(tmp_path):
    tune = "echo outlast > /proc/sys/kernel/hostname"  # This too belongs to the container's own namespace.
    run = f"docker wait $(docker run -d --name tuner {PRIVILEGED} outlast/busybox sh -c '{tune}')"
    result = play(story(tmp_path / "m.yaml", [{"shell": run}], [{"command": {"run": "docker top tuner"}}]), tmp_path)
    assert result.verdict == "inconclusive"
    assert "cannot change the machine's kernel" in result.summary


def test_the_tests_own_engine_and_sshd_are_confined(engine, lab):
    look = "grep CapBnd /proc/$1/status; grep -c outlast-run- /proc/$1/cgroup; grep ' /sys sysfs' /proc/$1/mounts"
    runner = lab.add("one")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(engine.removeprefix("unix://"))
        dockerd = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)
    sshd = subprocess.run(["pgrep", "--ns", (lab.folder / "one.pid").read_text(), "-x", "sshd"], capture_output=True)
    assert runner.host.agent.exists("/run/sshd.pid")
    for pid, kept in ((dockerd, 1 << capabilities.WITHHELD["sys_time"]), (int(sshd.stdout), 0)):
        seen = subprocess.run(["sh", "-ec", look, "sh", str(pid)], capture_output=True, text=True, check=True).stdout
        assert int(seen.split()[1], 16) & WITHHELD == kept
        assert " ro," in seen.splitlines()[-1]
