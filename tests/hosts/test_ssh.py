"""The ssh host, the inventory and the pool, against a real sshd. test_hosts.py has the contract that all hosts keep."""

import contextlib
import json
import os
import signal
import sys

import pytest
from support import TOY, story, until, write

from outlast.agent import processes, survey
from outlast.errors import Skipped
from outlast.hosts import choice
from outlast.hosts.protocol import HostRequest

RESTING = [{"tool": "create"}, {"shell": "setsid sleep 4242 >/dev/null 2>&1 &"}, {"shell": "echo resting; sleep 4343"}]


def on(lab, host="pool", entries=None, **more):
    return ("--host", host, "--inventory", lab.inventory(entries, **more))


@pytest.mark.full
def test_the_hardware_story_and_its_broken_build(cli, lab):
    runner = lab.add("one")
    cli("run", "boxctl/post-reboot-spark", "boxctl/survives-engine-restart", *on(lab, "one"))
    assert {(one["verdict"], one["host"]) for one in cli.results["scenarios"]} == {("passed", "one")}
    assert cli.logged("the boot id changed") == 1
    cli("run", "boxctl/post-reboot-spark", "--build", "wipes-registry", *on(lab), code=1)
    assert cli.only["failure"]["probe"] == "registry-entry"
    runner.assert_clean()


def test_a_url_with_the_users_config_permissions_and_host_keys(cli, lab, tmp_path):
    lab.add("one")
    write(tmp_path / "bin/ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F {lab.config} "$@"').chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    words = ("run", story(tmp_path / "s.yaml", ["reboot"]), "--tool", TOY, "--host", "ssh://ci@one")
    assert "needs reboot" in cli(*words, code=3, env=env)
    cli(*words, "--allow", "reboot", env=env)
    assert cli.only["host"] == "ssh://ci@one"
    assert "did you mean 'reboot'" in cli(*words, "--allow", "rebot", code=2, env=env)
    for known in ("", f"* {(lab.folder / 'key.pub').read_text()}"):
        (lab.folder / "known_hosts").write_text(known)
        assert "Host key verification failed" in cli(*words, "--allow", "reboot", code=3, env=env)


def test_the_controllers_own_machine_is_never_rebooted(lab, monkeypatch):
    runner = lab.add("one")
    monkeypatch.setattr("outlast.hosts.shared.ssh._own_boot_id", lambda: runner.host.agent.facts["boot_id"])
    pool = choice.choose("one", str(lab.inventory()))
    for need in ("reboot", "power-cut"):
        with pytest.raises(Skipped, match=need):
            pool.open(frozenset({need}), HostRequest())


@pytest.mark.full
def test_facts_are_measured_and_scenarios_go_where_their_needs_are_met(cli, lab, tmp_path):
    lab.add("plain")
    spark = lab.add("spark")
    spark.install("/usr/local/bin/nvidia-smi", "#!/bin/sh\necho 'NVIDIA GB10, 580.95.05, [N/A]'")
    said = cli("doctor", *on(lab, "spark"), "--suite", "hardware", env={"NVIDIA_API_KEY": "unused"})
    assert "GPU: 1 x NVIDIA GB10, driver 580.95.05, memory not reported\n  NVIDIA runtime: absent" in said
    assert "would skip nemoclaw-live/post-reboot-spark: needs gpu" in said
    spark.install("/usr/local/bin/nvidia-ctk", "#!/bin/sh")
    manifest = story(tmp_path / "s.yaml", [])
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "needs": ["gpu", "dgx-spark"]}))
    cli("run", manifest, "--tool", TOY, *on(lab), "--repeat", "3", "-n", "2")
    assert [one["host"] for one in cli.results["scenarios"]] == ["spark"] * 3
    assert "needs dgx-spark, gpu" in cli("run", manifest, "--tool", TOY, *on(lab, "plain"), code=3)
    assert "cannot be declared" in cli(
        "validate", lab.inventory({"plain": {"ssh": "plain", "labels": ["gpu"]}}), code=2
    )


def test_gpu_listings():
    listing = "NVIDIA H100 80GB HBM3, 580.1, 81559\nNVIDIA GB10, 580.95.05, Not Supported\nNo devices were found"
    assert [(gpu["name"], gpu["memory_mib"]) for gpu in survey.gpus(listing)] == [
        ("NVIDIA H100 80GB HBM3", 81559),
        ("NVIDIA GB10", None),
    ]


@pytest.mark.full
def test_a_runner_that_fails_is_set_aside_and_the_rest_carry_on(cli, lab, tmp_path):
    good, bad = lab.add("good"), lab.add("bad")
    bad.comes_back.clear()
    entries = {"good": good.entry(allow=[]), "bad": bad.entry(**{"boot-timeout": "2s"}), "gone": "ci@gone"}
    rebooting = story(tmp_path / "a.yaml", [{"tool": "create"}, "reboot"])
    others = [story(tmp_path / f"{name}.yaml", []) for name in "bcd"]
    said = cli("run", rebooting, *others, "--tool", TOY, *on(lab, entries=entries), code=3)
    assert [(one["verdict"], one["host"]) for one in cli.results["scenarios"]] == [
        ("inconclusive", "bad"),
        *[("passed", "good")] * 3,
    ]
    assert "bad did not come back" in said
    assert "+ container toy-" in cli.results["scenarios"][0]["phases"][0]["items"][0]["diff"]
    assert (cli.latest / "set-aside/bad").exists()


def test_a_dropped_connection_is_inconclusive(cli, lab, tmp_path):
    runner = lab.add("one")
    run = cli.start("run", story(tmp_path / "s.yaml", RESTING), "--tool", TOY, *on(lab))
    until(lambda: cli.tokens() and cli.logged("echo resting") and runner.sh("pgrep -f 'sleep 434[3]' || true"))
    runner.sh("pkill -KILL sshd")
    said = run.communicate(timeout=60)[0]
    assert (run.returncode, cli.only["verdict"]) == (3, "inconclusive"), said
    assert "| resting" in said


@pytest.mark.full
def test_a_lease_outlasts_a_reboot_and_keeps_a_second_controller_out(cli, lab, tmp_path):
    runner = lab.add("one")
    second = ("run", story(tmp_path / "s.yaml", []), "--tool", TOY, *on(lab, **{"lease-wait": "1s"}))
    with contextlib.closing(
        choice.choose("one", str(lab.folder / "inventory.yaml")).open(frozenset(), HostRequest())
    ) as first:
        assert "one is leased by process" in cli(*second, code=3)
        first._save_record(away_s=60)
        runner.host.reboot()
        runner._booted()
        assert "one is leased by process" in cli(*second, code=3)
    runner.sh("""sed -i 's/"away_until": [0-9.]*/"away_until": 1/' /var/lib/ci/.outlast/lease.json""")
    cli(*second)
    runner.assert_clean()


@pytest.mark.full
def test_the_next_lease_cleans_up_after_a_killed_controller(cli, lab, tmp_path):
    """With the account's own HOME and an installed tool, whose secret is in no argument and no file of the lease."""
    runner = lab.add("one")
    runner.install(
        "/var/lib/ci/bin/toy", TOY.with_name("toy").read_text().replace("destroy) ", "destroy) rm -r ~/.toy; ")
    )
    text = TOY.read_text().replace("./toy", "toy").replace("[helper]", "[]") + "home: account\n"
    profile = write(tmp_path / "installed/tool.yaml", text)
    manifest = story(tmp_path / "s.yaml", [*RESTING[:2], "stop-engine", RESTING[2]])
    run = cli.start("run", manifest, "--tool", profile, *on(lab), env={"TOY_TOKEN": "open-sesame-123"})
    resting = until(lambda: cli.tokens() and cli.logged("echo resting") and runner.sh("pgrep -xf 'sleep 4343' || true"))
    assert b"open-sesame-123" in runner.host.agent.read(f"/proc/{resting}/environ")
    assert "open-sesame" not in runner.sh("ps -eww -o args; cat /var/lib/ci/.outlast/lease.json")
    assert "toys.json" in runner.sh("ls /var/lib/ci/.toy")
    processes.send([run.pid], signal.SIGKILL)
    run.communicate()
    cli("run", story(tmp_path / "next.yaml", [{"write-file": "~/x"}]), "--tool", profile, *on(lab), code=3)
    assert "outside the run's own HOME" in cli.only["failure"]["message"]
    assert ".toy" not in runner.sh("ls -A /var/lib/ci")
    runner.assert_clean()


def test_files_that_a_container_made_as_root_are_cleared(cli, lab, tmp_path):
    runner = lab.add("one")
    script = 'docker run --rm --network none -v "$HOME:/h" outlast/busybox mkdir -p /h/of/root'
    cli("run", story(tmp_path / "s.yaml", [{"shell": script}]), "--tool", TOY, *on(lab))
    runner.assert_clean()


# Python on macOS lacks these, and there is no /proc.
LIKE_A_MAC = """
import os, signal, socket, sys, sysconfig, time, urllib.request
sysconfig.get_config_vars()
sys.platform = "darwin"
for module, names in {
    os: "eventfd memfd_create O_PATH pidfd_open sched_getaffinity setxattr",
    signal: "SIGRTMIN", socket: "SO_PEERCRED", time: "CLOCK_BOOTTIME",
}.items():
    for name in names.split():
        delattr(module, name)
from outlast.cli import main
sys.exit(main())
"""


def test_a_controller_that_is_not_linux_drives_a_runner_and_is_told_what_it_cannot_do(cli, lab, tmp_path):
    lab.add("one")
    hiding = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]
    mac = [*hiding, sys.executable, "-c", LIKE_A_MAC]
    manifest = story(tmp_path / "s.yaml", ["reboot"], ["registry-entry"], [{"tool": "create"}])
    # The way into a test's runner leads through /proc, so `ssh` gets that back.
    script = 'mount -n -t proc proc /proc && exec /usr/bin/ssh "$@"'
    with_proc = f"#!/bin/sh\nexec unshare --mount sh -c '{script}' sh \"$@\""
    write(tmp_path / "bin/ssh", with_proc).chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    cli.execute([*mac, "run", manifest, "--tool", TOY, "--reports", cli.reports, *on(lab, "one")], env=env)
    assert "from macOS, drive a Linux machine or VM with --host ssh://" in cli.execute([*mac, "doctor"], code=3)
