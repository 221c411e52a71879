"""On a disposable host every process is watched. That must not change a correct tool, nor weaken the host's guards."""

import shlex

import pytest
from support import play, story, toy_with, write

# Its listener hears each mount and lets it through, as if to get it past the guard. It then runs its arguments.
SANDBOX = """
import ctypes, fcntl, platform, struct, subprocess, sys, threading
libc = ctypes.CDLL(None, use_errno=True)
SECCOMP, MOUNT, FSOPEN = {"x86_64": (317, 165, 430), "aarch64": (277, 40, 430)}[platform.machine()]
code = [(0x20, 0, 0, 0), (0x15, 1, 0, MOUNT), (0x15, 0, 1, FSOPEN), (6, 0, 0, 0x7FC00000), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in code))
listener = libc.syscall(SECCOMP, 1, 8, struct.pack("HP", 5, ctypes.addressof(code)))
assert listener >= 0

def answer():
    while True:
        notice = bytearray(80)
        fcntl.ioctl(listener, 0xC0502100, notice)
        fcntl.ioctl(listener, 0xC0182101, notice[:8] + struct.pack("qiI", 0, 0, 1))

threading.Thread(target=answer, daemon=True).start()
sys.exit(subprocess.run(sys.argv[1:]).returncode)
"""
TRACE_ME = "python3 -c 'import ctypes, sys; sys.exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0) != 0)'"
# A container gets the host's programs, since its image has no Python.
PROGRAMS = " ".join(f"$(test -e {top} && echo -v {top}:{top}:ro)" for top in ("/usr", "/lib", "/lib64"))
STARTERS = {
    "command": ("", []),
    "unit": ("systemd-run --wait --pipe --quiet", ["systemd"]),
    "container": (f"docker run --cap-add SYS_ADMIN -v /tmp:/tmp {PROGRAMS} outlast/busybox", []),
}


def result_of(folder, script, needs=(), steps=None):
    profile = toy_with(folder, needs=list(needs), verbs={"create": {"run": ["sh", "-ec", script]}})
    return play(story(folder / "m.yaml", steps or [{"tool": "create"}]), folder / "run", profile)


def sandboxed(script, starter=""):
    return f"echo {shlex.quote(SANDBOX)} > /tmp/box.py; {starter} /usr/bin/python3 /tmp/box.py /bin/sh -ec '{script}'"


@pytest.mark.parametrize("starter", STARTERS)
def test_a_tool_has_its_own_listener_and_the_guards_hold_all_the_same(tmp_path, starter):
    start, needs = STARTERS[starter]
    script = "cd /tmp; mkdir a b c; mount -t tmpfs none a; mount -t sysfs sysfs b"
    script += '; grep " /tmp/b sysfs ro" /proc/mounts; if mount -t debugfs none c; then exit 1; fi'
    result = result_of(tmp_path, sandboxed(script, start), needs)
    assert result.verdict == "passed", result.summary


@pytest.mark.parametrize(
    ("script", "verdict", "said"),
    [("mount -t debugfs none /mnt", "inconclusive", "its own seccomp listener was not shown"), ("false", "failed", "")],
)
def test_a_failure_is_doubted_only_if_a_guard_has_kept_a_call_from_the_listener(tmp_path, script, verdict, said):
    result = result_of(tmp_path, sandboxed(script))
    assert (result.verdict, said in result.summary) == (verdict, True), result.summary


def test_asking_whether_the_kernel_has_listeners_casts_no_doubt(tmp_path):
    """runc asks that, and then mounts /proc."""
    assert result_of(tmp_path, "docker run outlast/busybox false").verdict == "failed"


@pytest.mark.parametrize("starter", STARTERS)
def test_a_tool_that_needs_ptrace_is_not_blamed(tmp_path, starter):
    start, needs = STARTERS[starter]
    result = result_of(tmp_path, f"{start} /usr/bin/{TRACE_ME}", needs)
    assert (result.verdict, "tried to use ptrace" in result.summary) == ("inconclusive", True), result.summary


def test_no_signal_interrupts_a_call_that_a_guard_answers(tmp_path):
    program = """
import ctypes, errno, signal
libc = ctypes.CDLL(None, use_errno=True)
signal.signal(signal.SIGALRM, lambda *_: None)
for _ in range(300):
    signal.setitimer(signal.ITIMER_REAL, 0.00005)
    assert (libc.mount(b"none", b"/mnt", b"debugfs", 0, None), ctypes.get_errno()) == (-1, errno.EPERM)
signal.setitimer(signal.ITIMER_REAL, 0)
"""
    result = result_of(tmp_path, f"python3 {write(tmp_path / 'mounts.py', program)}")
    assert result.verdict == "passed", result.summary


def test_each_moment_can_be_struck(tmp_path):
    script = "rm -rf .toy; mkdir -p .toy/old; cd .toy; rm -rf old; touch a; fallocate -l 9 a; chmod 600 a"
    script += "; ln -sfn a next; mv -T next current"
    moments = {"rmdir": "old", "create": "a", "allocate": "a", "chmod": "a"}
    steps = [{"interrupt": {"by": "KILL", kind: f"~/.toy/{name}"}} for kind, name in moments.items()]
    # The link is there by then, so the trap's path has a target.
    steps += [{}, {"interrupt": {"by": "KILL", "rename": "~/.toy/current"}}]
    result = result_of(tmp_path, script, steps=[{"tool": {"verb": "create", **step}} for step in steps])
    assert result.verdict == "passed", result.summary
