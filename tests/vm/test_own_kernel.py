"""Scenarios that change the kernel or its clock."""

import json
from unittest import mock

import pytest
from in_vm import holds, suite
from shell_tools import findings, tool
from support import ISOLATED, story, write

from outlast.errors import Inconclusive
from outlast.hosts.errors import Refused
from outlast.hosts.protocol import HostRequest
from outlast.steps import clock

SWAPPINESS = "/proc/sys/vm/swappiness"
UNCHANGED = holds(f"grep -x 60 {SWAPPINESS}", "! grep ^dummy /proc/modules")
CHANGED = holds(f"grep -x 7 {SWAPPINESS}", "grep ^dummy /proc/modules")
# It has the listener that it asks for, and that hears of a call.
LISTENER = """
import ctypes, fcntl, os, struct
code = [(0x20, 0, 0, 0), (0x15, 0, 1, 110), (6, 0, 0, 0x7FC00000), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in code))
listener = ctypes.CDLL(None).syscall(317, 1, 8, struct.pack("HP", 4, ctypes.addressof(code)))

def answer():
    notice = bytearray(80)
    fcntl.ioctl(listener, 0xC0502100, notice)
    fcntl.ioctl(listener, 0xC0182101, notice[:8] + struct.pack("qiI", 4242, 0, 0))

assert listener >= 0
if not os.fork():
    answer()
    os._exit(0)
assert os.getppid() == 4242
"""


@pytest.mark.vm
def test_a_change_to_the_kernel_lasts_as_on_a_machine_and_reaches_no_other_scenario(cli, tmp_path):
    change = {"shell": f"echo 7 2> /dev/null > {SWAPPINESS}; modprobe dummy"}
    persist = "mkdir -p /etc/modules-load.d; echo dummy > /etc/modules-load.d/a.conf; "
    persist += "echo vm.swappiness=7 > /etc/sysctl.d/a.conf"
    phases = [
        {"name": "change", "do": [change], "expect": CHANGED},
        {"name": "forget", "do": ["reboot"], "expect": UNCHANGED},
        {"name": "persist", "do": [{"shell": persist}, "reboot"], "expect": CHANGED},
    ]
    module = [{"name": "load", "do": [{"shell": "modprobe dummy"}], "expect": CHANGED[1:]}]
    cli(*suite(tmp_path, {"a": phases, "b": module, "c": [{"name": "look", "expect": UNCHANGED}]}), "--host", "vm")
    first, _, _ = cli.results["scenarios"]
    assert [phase["name"] for phase in first["phases"]] == ["change", "forget", "persist"]
    assert cli.logged("starts again in a guest of its own") == 2


@pytest.mark.vm
def test_a_privileged_container_changes_the_kernel_and_installs_its_own_seccomp_listener(cli, tmp_path):
    programs = " ".join(f"-v {top}:{top}:ro" for top in ("/usr", "/lib", "/lib64"))
    program = write(tmp_path / "tool/listener.py", LISTENER)
    inside = f"echo 7 > {SWAPPINESS} && /usr/bin/python3 - "
    run = {"shell": f"docker run -i --privileged {programs} outlast/busybox sh -c '{inside}' < {program}"}
    cli(*suite(tmp_path, {"a": [{"name": "run", "do": [run], "expect": CHANGED[:1]}]}), "--host", "vm")


@pytest.mark.vm
def test_each_clock_moves_as_on_a_machine_and_a_command_keeps_its_time_limit(cli, tmp_path):
    clocks = "import time; print(*(int(time.clock_gettime(each)) for each in (0, 7, 1)))"  # Day, uptime and monotonic.

    def moved(*hours):
        change = "read a b c < then; /usr/bin/python3 -c '$CLOCKS' > then; read d e f < then".replace("$CLOCKS", clocks)
        pairs = zip("abc", "def", hours, strict=True)
        return holds(
            "; ".join(
                [
                    "set -e",
                    change,
                    *(f"test $(((${new} - ${old} + 360300) / 3600)) = {100 + by}" for old, new, by in pairs),
                ]
            )
        )

    note = {"shell": f"/usr/bin/python3 -c '{clocks}' > then"}
    waiting = {"shell": {"script": "until test -e go; do sleep 1; done", "background": True, "id": "waiting"}}
    phases = [
        {"name": "forward", "do": [note, waiting, {"set-clock": "+2d"}], "expect": moved(48, 0, 0)},
        {"name": "back", "do": [{"set-clock": "-3h"}], "expect": moved(-3, 0, 0)},
        {"name": "night", "do": [{"suspend": "8h"}], "expect": moved(8, 8, 0)},
        {"name": "days", "do": [{"suspend": "3d"}], "expect": moved(72, 72, 0)},
        {
            "name": "go on",
            "do": [{"shell": "touch go"}, {"wait": "waiting"}, "power-cut"],
            "expect": holds("git --version"),
        },
    ]
    cli(*suite(tmp_path, {"a": phases}), "--host", "vm")


@pytest.mark.vm
def test_boxctls_lease_and_timer_go_red_and_then_green(cli):
    assert "2 of 2 proved" in cli("prove", "--suite", "vm", "--host", "vm", "-n", "2")


@pytest.mark.vm
@pytest.mark.parametrize(("now", "found"), [("date +%s", ["clock-back"]), ("cut -d. -f1 /proc/uptime", [])])
def test_a_sweep_finds_a_tool_that_distrusts_what_seems_to_come_from_the_future(cli, tmp_path, now, found):
    create = f"mkdir -p .toy/$0; sync .toy .; echo made | save .toy/$0/config; {now} > /run/$0"
    profile = tool(tmp_path, create=create, status=f"test -s .toy/$0/config; test $({now}) -ge $(cat /run/$0)")
    flags = ("--fault", "clock-back", "--fault", "clock-forward", "--host", "vm")
    said = cli("sweep", "--tool", profile, *flags, code=1 if found else 0)
    assert [each["fault"] for each in findings(cli)] == found
    assert "clock-forward  passed" in said


def test_any_other_host_skips_a_scenario_that_needs_the_clock_and_says_which_has_one(cli, tmp_path):
    manifest = story(tmp_path / "s.yaml", [{"suspend": "8h"}])
    assert "needs clock, which the host 'isolated' does not offer; pass --host vm" in cli(
        "run", manifest, "--tool", tool(tmp_path), code=3
    )


def test_a_suspend_that_the_kernel_has_not_counted_is_inconclusive():
    context = mock.Mock()
    context.host.agent.time_asleep.side_effect = [0, 3]
    with pytest.raises(Inconclusive, match="counted only 3s"):
        clock.suspend(context, clock.SuspendOptions.model_validate("8h"))


def test_the_agent_of_a_host_on_the_machine_refuses_to_touch_the_clock():
    host = ISOLATED.open(frozenset(), HostRequest())
    try:
        with pytest.raises(Refused, match="not this host's own"):
            host.agent.move_clock("no number, so that nothing could move even without the guard")
    finally:
        host.close()


@pytest.mark.parametrize(
    "step", [{"set-clock": "2d"}, {"set-clock": "+5"}, {"suspend": "-1h"}, {"suspend": "4000d"}], ids=json.dumps
)
def test_a_time_that_is_not_clear_is_refused(cli, tmp_path, step):
    assert "s.yaml:" in cli("validate", story(tmp_path / "s.yaml", [step]), "--tool", tool(tmp_path), code=2)
