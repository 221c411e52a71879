"""What each guest has to be able to do with a disposable host of its own. Their test files import these."""

from image_guests import IN_DOCKER

MADE = {"name": "made", "do": [{"tool": "create"}]}


def test_a_container_and_its_limits_survive_a_reboot_and_a_power_cut(guest):
    limits = {"run": "cat /sys/fs/cgroup/cpu.max /sys/fs/cgroup/memory.max", "in-container": True}
    kept = [{"registry-entry": {"state": "preserved", "since": "made"}}, {"works": {"eventually": "2m"}}]
    kept.append({"command": {**limits, "matches": f"50000 100000\\s+{64 << 20}"}})
    phases = [{"name": "reboot", "do": ["reboot"], "expect": kept}]
    phases.append({"name": "cut", "do": [{"tool": "status"}, "power-cut"], "expect": kept})
    guest.play([MADE, *phases], **IN_DOCKER)


def test_a_user_service_comes_back_from_a_boot_and_has_its_own_folders(guest):
    unit = '[Service]\\nExecStart=sh -c "env > %%h/seen; sleep 4242"\\n[Install]\\nWantedBy=default.target\\n'
    install = f"mkdir -p .config/systemd/user; printf '{unit}' > .config/systemd/user/mine.service"
    steps = [{"shell": f"{install}; systemctl --user enable mine; loginctl enable-linger"}, "reboot"]
    expect = [{"unit": {"name": "mine", "user": True, "eventually": "1m"}}]
    expect.append(
        {"command": {"shell": "test -s seen; ! grep -e /home/ci -e /run/user/1001 seen", "eventually": "30s"}}
    )
    guest.play([{"name": "boot", "do": steps, "expect": expect}], user="dev")


def test_nothing_is_left_in_it(guest):
    left = "find /sys/fs/cgroup -name 'outlast-*'; docker ps -aq; cat /sys/block/loop*/loop/backing_file 2>/dev/null"
    assert guest.sh(f"{left}; true") == ""
