"""A guest like a DGX Spark: it runs the wheel on the host `isolated`, and is rebooted for real over SSH."""

import json

import image_guests
import pytest
from in_a_guest import *  # noqa: F403
from support import story, write

pytestmark = pytest.mark.vm


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with image_guests.running("spark", tmp_path_factory.mktemp("guest"), host="isolated") as running:
        assert running.sh("uname -m; mountpoint /var; readlink /var/lib/docker").split("\n")[:3] == [
            "aarch64",
            "/var is a mountpoint",
            "/raid/docker",
        ]
        yield running


def test_the_guest_is_measured(cli, guest):
    said = cli("doctor", *guest.as_a_runner, "--suite", "hardware", "--tool", "boxctl")
    assert all(words in said for words in ("OS: Debian GNU/Linux 13", "aarch64", "ok: reboot", "ok: systemd"))


def test_a_small_sweep_finds_a_missing_sync_and_says_so(guest):
    """Each architecture has its own numbers for the system calls that are watched."""
    guest.play([{"name": "made", "do": [{"tool": "create"}], "expect": ["works"]}], env={"SYNC": "no"}, single=True)
    flags = ("--fault", "power-cut", "--stop-at-first", "--budget", "12m", "-n", "2")
    said = guest.outlast("sweep", "create", "--tool", "tool.yaml", *flags, code=1)
    assert "`create`, in the process `mv`, renamed ~/.boxes/draft.tmp over ~/.boxes/index and never synced it." in said


def test_boxctl_survives_a_real_reboot(cli, guest):
    cli("run", "boxctl/post-reboot-spark", *guest.as_a_runner)
    assert cli.logged("the boot id changed") == 1


def test_a_real_power_cut_takes_what_was_not_synced(cli, guest, tmp_path):
    write(tmp_path / "tool/boxes", image_guests.BOXES).chmod(0o755)
    profile = write(tmp_path / "tool/tool.yaml", json.dumps(image_guests.PROFILE | {"env": {"SYNC": "no"}}))
    manifest = story(tmp_path / "s.yaml", [{"tool": "create"}, "power-cut"], [{"registry-entry": "present"}])
    cli("run", manifest, "--tool", profile, *guest.as_a_runner, code=1)
    assert (cli.only["failure"]["probe"], cli.logged("the boot id changed")) == ("registry-entry", 1)
