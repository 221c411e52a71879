"""Which last words show that the host's guard on the kernel has stopped a program."""

import pytest

from outlast.player import refusals


@pytest.mark.parametrize(
    "line",
    [
        "install.sh: line 9: /sys/kernel/mm/transparent_hugepage/enabled: Read-only file system",
        'err="open /proc/sys/kernel/panic: read-only file system"',
        'sysctl: permission denied on key "vm.max_map_count"',
        "sysctl: error setting key 'vm.overcommit_memory': Read-only file system",
        "Error: EROFS: read-only file system, open '/sys/power/state'",
        "modprobe: ERROR: could not insert 'br_netfilter': Operation not permitted",
        "date: cannot set date: Operation not permitted",
        "unable to start container process: unable to apply caps: operation not permitted: unknown.",
        "dd: failed to open '/dev/sda': Operation not permitted",
    ],
)
def test_a_refusal_by_the_host(line):
    assert refusals.is_about_the_kernel(line)


@pytest.mark.parametrize(
    "line",
    [
        "cannot write /outlast/home/.tool/state.json: Read-only file system",
        "open /outlast/home/sys/config: permission denied",
        "open /proc/sys/net/ipv4/ip_forward: read-only file system",
        "mkdir /sys/fs/cgroup/mine: permission denied",
        "cat: /sys/class/drm/card0: No such file or directory",
    ],
)
def test_the_tools_own_trouble(line):
    assert not refusals.is_about_the_kernel(line)
