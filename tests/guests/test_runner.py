"""A guest like GitHub's runner, in which an ordinary user runs the wheel on the host `container`."""

import image_guests
import pytest
from in_a_guest import *  # noqa: F403
from support import story

pytestmark = pytest.mark.vm


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    with image_guests.running("runner", tmp_path_factory.mktemp("guest"), host="container") as running:
        assert running.sh("cat /sys/module/apparmor/parameters/enabled; stat -fc %T /sys/fs/cgroup") == "Y\ncgroup2fs\n"
        yield running


def test_names_are_resolved_through_systemd_resolved_whatever_prefix_testcontainers_has(guest):
    lookup = {"command": {"shell": "busybox nslookup -type=a _gateway", "contains": "10.0.2.2"}}
    prefix = "TESTCONTAINERS_HUB_IMAGE_NAME_PREFIX=mirror.invalid/"
    guest.play([{"name": "ask", "expect": [lookup]}], "--allow", "network", before=prefix)


@pytest.mark.parametrize(("build", "code"), [([], 0), (["--build", "no-lingering"], 1)])
def test_over_ssh_a_user_service_comes_back_only_if_the_account_lingers(cli, guest, tmp_path, build, code):
    manifest = story(tmp_path / "s.yaml", ["reboot"], [{"recovers": "20s" if code else "3m"}], [{"tool": "create"}])
    said = cli("run", manifest, "--tool", "boxctl-service", *build, *guest.as_a_runner, code=code)
    assert cli.logged("the boot id changed") == 1
    assert ("only Outlast's own login has started it" in said) == bool(code)
