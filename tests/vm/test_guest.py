"""A guest: who can start one, what it sees, and how it ends."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from in_vm import as_nobody, debians_kernel, guests, holds, suite
from support import copy_suite, until, write

from outlast.hosts.vm import kernel

LOOK = [{"name": "look", "expect": holds("true")}]


def test_an_ordinary_user_gets_one_guest_that_loses_writes_and_sees_nothing_private(cli):
    home, options = as_nobody(cli)
    secret = write(home / ".ssh/key", "private")
    lost = holds("grep kept synced", "test -e unsynced && test ! -s unsynced")
    cut = {"do": [{"shell": "echo kept > synced; sync synced .; echo lost > unsynced"}, "power-cut"], "expect": lost}

    looks = holds(
        f"test ! -e {secret}", "grep QEMU /sys/class/dmi/id/sys_vendor", "test ! -e synced", "touch /usr/on-the-host"
    )
    stories = {"cut": [{"name": "cut", **cut}], "look": [{"name": "look", "expect": looks}]}
    said = cli(*suite(home, stories), **options)
    system = f"Linux {kernel.find(None).release} under"
    assert f"host: vm, on {system}" in said
    assert "(chosen by auto)" in said
    assert [each["kernel"].startswith(system) for each in cli.results["scenarios"]] == [True, True]
    assert all(system in (cli.latest / name).read_text() for name in ("summary.md", "report.html"))
    assert not Path("/usr/on-the-host").exists()
    assert not cli.tokens()


@pytest.mark.vm
def test_the_readmes_example_finds_its_bug_for_an_ordinary_user(cli):
    home, options = as_nobody(cli)
    alias = "alias.${{ name }}"
    verbs = {"create": f"{alias} log", "status": alias, "destroy": f"--unset {alias}"}
    commands = [word for verb, rest in verbs.items() for word in (f"--{verb}", f"git config --global {rest}")]
    assert "host: vm" in cli("init", "demo", "--tool", "git", *commands, **options)
    said = cli("sweep", "--tool", home / "demo/fixtures/git/tool.yaml", "--fault", "power-cut", code=1, **options)
    assert "With an fsync of .gitconfig.lock before the rename, this passes." in said
    sweep = json.loads((cli.latest / "sweep.json").read_text())
    assert sweep["kernel"] in (cli.latest / "sweep.html").read_text()
    assert any(path.endswith("/bin/git") for path in sweep["identity"]["files"])


@pytest.mark.vm
def test_boxctl_survives_a_reboot_for_an_ordinary_user(cli):
    home, options = as_nobody(cli)
    cli("run", "boxctl/real-reboot-recovery", **options | {"cwd": copy_suite(home / "suite")})
    assert (cli.only["host"], cli.logged("the boot id changed")) == ("vm", 1)


@pytest.mark.vm
def test_a_user_service_comes_back_from_a_boot_though_the_machines_secrets_cannot_be_read(cli):
    home, options = as_nobody(cli)
    unit = "[Service]\\nExecStart=sleep 4242\\n[Install]\\nWantedBy=default.target\\n"
    install = f"mkdir -p .config/systemd/user; printf '{unit}' > .config/systemd/user/mine.service"
    steps = [{"shell": f"{install}; systemctl --user enable mine; loginctl enable-linger"}, "reboot"]
    expect = [{"unit": {"name": "mine", "user": True, "eventually": "30s"}}, *holds("sudo -n true")]
    cli(*suite(home, {"boot": [{"name": "boot", "do": steps, "expect": expect}]}, user="dev"), **options)


@pytest.mark.vm
@pytest.mark.parametrize("needs", [[], ["kernel"]], ids=["shared", "with its default settings"])
def test_a_power_cut_after_ten_seconds_loses_all_that_was_not_synced_on_linux_6_1(cli, tmp_path, needs):
    # A service or a container has a cgroup of its own, and the kernel writes each cgroup's files back separately.
    slow = """
        echo kept > synced; sync synced
        echo +memory +io > /sys/fs/cgroup/cgroup.subtree_control; mkdir /sys/fs/cgroup/service
        sh -c 'echo 0 > /sys/fs/cgroup/service/cgroup.procs; echo lost > of-a-service; sleep 10' &
        echo lost > in-home; head -c 300000 /dev/zero > /etc/on-the-system
        sleep 10; wait
    """
    unsynced = ["in-home", "of-a-service", "/etc/on-the-system"]
    checks = ["grep kept synced", *["grep -x 500 /proc/sys/vm/dirty_writeback_centisecs"] * len(needs)]
    checks += [f"test -e {path} && test ! -s {path}" for path in unsynced]
    phases = [{"name": "cut", "do": [{"shell": slow}, "power-cut"], "expect": holds(*checks)}]
    cli(*suite(tmp_path, {"cut": phases}, needs=needs), "--kernel", debians_kernel())
    assert cli.only["kernel"].startswith("Linux 6.1.")
    assert cli.only["rerun"].endswith(f"--host vm --kernel {debians_kernel()}")


@pytest.mark.vm
def test_a_run_has_one_guest_which_ends_with_it_even_after_a_kill(cli, tmp_path):
    waits = [{"name": "wait", "do": [{"shell": "sleep 100"}], "expect": holds("true")}]
    with cli.start(*suite(tmp_path, {"a": waits, "b": waits}), "--host", "vm", "-n", "2") as run:
        until(
            lambda: sum("sleep 100" in path.read_text() for path in cli.reports.glob("2*/*/*/events.jsonl")) == 2, 300
        )
        (guest,), tokens = guests(cli), cli.tokens()
        os.killpg(run.pid, signal.SIGKILL)
    until(lambda: guest not in guests(cli), 10)
    assert "removed 3 hosts" in cli("clean")
    assert not cli.left_behind(tokens)


@pytest.mark.vm
def test_a_guest_that_dies_leaves_the_scenario_inconclusive(cli, tmp_path):
    waits = [{"name": "wait", "do": [{"shell": "sleep 100"}], "expect": holds("true")}]
    with cli.start(*suite(tmp_path, {"a": waits}), "--host", "vm") as run:
        until(lambda: any("sleep 100" in path.read_text() for path in cli.reports.glob("2*/*/*/events.jsonl")), 300)
        os.kill(*guests(cli), signal.SIGKILL)
        assert "the guest has ended" in run.stdout.read()
    assert run.returncode == 3


@pytest.mark.vm
@pytest.mark.parametrize("allowed", [[], ["--allow", "network"]], ids=["closed", "with a route out"])
def test_it_has_a_route_out_only_if_that_is_allowed_and_never_reaches_the_machines_loopback(cli, tmp_path, allowed):
    """The machine here is a network namespace, with a listener on each of its addresses."""
    listen = "import socket, subprocess, sys; kept = socket.create_server(('', 4242)); "
    listen += "sys.exit(subprocess.call(sys.argv[1:]))"
    machine = 'ip link set lo up; ip address add 192.0.2.1/32 dev lo; exec python3 -c "$0" "$@"'
    reach = "busybox nc -w 3 {} 4242 -e true"
    checks = [("" if allowed else "! ") + reach.format("192.0.2.1")]
    checks += [f"! {reach.format(address)}" for address in ("10.0.2.2", "127.0.0.1")]
    words = suite(tmp_path, {"reach": [{"name": "reach", "expect": holds(*checks)}]})
    cli(*words, "--host", "vm", *allowed, prefix=["unshare", "--net", "sh", "-ec", machine, listen])


@pytest.mark.vm
def test_running_out_of_the_guests_memory_is_not_the_tools_fault(cli, tmp_path):
    greedy = [
        {"name": "eat", "do": [{"shell": "head -c 2000000000 /dev/zero | tail > /dev/null"}], "expect": holds(":")}
    ]
    said = cli(*suite(tmp_path, {"eat": greedy}), "--host", "vm", code=3, env={"OUTLAST_HOST_MEMORY": "640m"})
    assert "ran out of the 384 MiB of memory" in said


@pytest.mark.vm
def test_without_docker_only_a_tool_that_asks_for_it_is_inconclusive(cli, tmp_path):
    asks = [{"name": "ask", "do": [{"shell": "docker ps"}], "expect": holds("true")}]
    reboots = [{"name": "boot", "do": ["reboot"], "expect": holds("true")}]
    hide = f'mount --bind /dev/null {shutil.which("dockerd")}; exec "$@"'
    prefix = ["unshare", "--mount", "sh", "-ec", hide, "sh"]
    said = cli(*suite(tmp_path, {"a": reboots, "b": asks}), "--host", "vm", code=3, prefix=prefix)
    assert [each["verdict"] for each in cli.results["scenarios"]] == ["passed", "inconclusive"]
    assert "Docker is not installed" in said


@pytest.mark.vm
def test_what_setup_installs_is_kept_for_each_scenario_and_a_slow_command_is_given_its_time(cli, tmp_path):
    slow = [
        {"name": "slow", "do": [{"shell": {"script": "sleep 3", "within": "2s"}}], "expect": holds("test -e /opt/it")}
    ]
    cli(*suite(tmp_path, {"a": slow, "b": slow}, setup=[{"run": "touch /opt/it"}]), "--host", "vm")
    assert len(list(cli.latest.glob("setups/*/events.jsonl"))) == 1


@pytest.mark.vm
def test_a_kernel_that_does_not_boot_is_named_as_the_reason(cli, tmp_path):
    good = kernel.find(None)
    write(tmp_path / f"boot/vmlinuz-{good.release}", "not a kernel")
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/modules").symlink_to(good.modules.parent)
    assert "the guest has ended: qemu" in cli(*suite(tmp_path, {"a": LOOK}), "--kernel", tmp_path, code=3)


def test_a_kernel_that_cannot_be_used_is_refused_at_once(cli, tmp_path):
    run = suite(tmp_path, {"a": LOOK})
    assert "does not exist" in cli(*run, "--kernel", tmp_path / "vmlinuz-1", code=2)
    assert "has no modules" in cli(*run, "--kernel", write(tmp_path / "vmlinuz-1", "x"), code=2)
    assert "--kernel is for --host vm" in cli(*run, "--kernel", tmp_path, "--host", "isolated", code=2)
