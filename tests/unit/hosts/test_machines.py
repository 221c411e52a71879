"""What Outlast does and says on machines that are set up otherwise than this one."""

import io
import tarfile
from pathlib import Path

import pytest

from outlast.agent.machine import cgroups
from outlast.hosts.disposable import host, packages
from outlast.hosts.docker import images


@pytest.mark.parametrize(
    ("release", "advice", "may_have_systemd"),
    [
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, "sudo apt-get install --no-remove busybox-static", True),
        ({"ID": "fedora", "PRETTY_NAME": "Fedora Linux 41"}, "sudo dnf install busybox", False),
        ({"ID": "arch", "PRETTY_NAME": "Arch Linux"}, "install what Arch Linux has for Debian's busybox-static", False),
    ],
)
def test_advice_is_in_the_systems_own_terms(monkeypatch, release, advice, may_have_systemd):
    monkeypatch.setattr(packages.platform, "freedesktop_os_release", lambda: release)
    assert packages.advice(["busybox-static"]) == advice
    assert (f"and not on {packages.system_name()}" in (host.systemd_problem() or "")) != may_have_systemd


@pytest.mark.parametrize(("at_the_user", "chosen"), [("cpu memory pids", "user"), ("memory pids", "user/app")])
def test_a_host_goes_where_it_gets_the_cpu_controller_if_it_can(tmp_path, monkeypatch, at_the_user, chosen):
    monkeypatch.setattr(cgroups, "TOP", str(tmp_path))
    for folder, controllers in {
        "": "memory pids",
        "user": at_the_user,
        "user/app": "memory pids",
        "user/app/term": "",
    }.items():
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "cgroup.procs").touch()
        (tmp_path / folder / "cgroup.subtree_control").write_text(controllers)
    monkeypatch.setattr(cgroups, "trees", lambda: [cgroups.Tree(str(tmp_path), "", f"{tmp_path}/user/app/term")])
    assert cgroups.folders("r", "h") == [f"{tmp_path}/{chosen}/{cgroups.RUN_PREFIX}r/h"]


def test_a_busybox_that_is_not_static_brings_its_libraries():
    shell = Path("/bin/sh")
    with tarfile.open(fileobj=io.BytesIO(images._root_archive(b"", [], images._libraries_of(shell)))) as archive:
        names = [Path(name).name for name in archive.getnames()]
    assert "libc.so.6" in names
    assert any(name.startswith("ld-") for name in names)
