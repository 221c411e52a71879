"""Real programs under a real agent's watch. They must behave as they do with none, and all their changes must show."""

import queue
import signal
import subprocess
import sys
import textwrap
import threading

import pytest

from outlast.agent.machine.daemon import Daemon
from outlast.agent.syscalls import Watch
from outlast.hosts.client.agent import Agent
from outlast.hosts.client.channel import agent_command
from outlast.model.commands import FILE_CHANGES, SYNCS, Done, Invocation, Printed, TrapRule
from outlast.model.traces import Traced, shown

PRELUDE = """
import ctypes, errno, fcntl, os, platform, select, signal, struct, subprocess, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)
SECCOMP, MKDIRAT = {"x86_64": (317, 258), "aarch64": (277, 34)}[platform.machine()]

def listen_for_mkdirat(flags=0):
    code = [(0x20, 0, 0, 0), (0x15, 0, 1, MKDIRAT), (6, 0, 0, 0x7FC00000), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *each) for each in code))
    libc.prctl(38, 1, 0, 0, 0)
    listener = libc.syscall(SECCOMP, 1, 8 | flags, struct.pack("HP", 4, ctypes.addressof(code)))
    assert listener >= 0, os.strerror(ctypes.get_errno())
    return listener

def let_one_through(listener):
    notice = bytearray(80)
    fcntl.ioctl(listener, 0xC0502100, notice)
    fcntl.ioctl(listener, 0xC0182101, notice[:8] + struct.pack("qiI", 0, 0, 1))
"""


class Watched:
    """Runs one Python program in a folder, with a trap on the changes there."""

    def __init__(self, agent, folder):
        self.agent, self.folder = agent, folder
        self.caught, self._notices = queue.SimpleQueue(), queue.SimpleQueue()

    def start(self, program, kinds=(*FILE_CHANGES, *SYNCS, "flock"), path=".*", action="note", **more):
        self.trap, self.topic = self.agent.subscribe(self.caught.put), self.agent.subscribe(self._notices.put)
        rule = TrapRule(rf"\w+ {self.folder}/{path}", action, onward=action == "note", kinds=kinds, **more)
        argv = [sys.executable, "-c", PRELUDE + textwrap.dedent(program)]
        self.agent.spawn(self.topic, Invocation(argv, {"PATH": "/usr/bin:/bin"}, str(self.folder)), {self.trap: rule})

    def finish(self, code=0):
        said = b""
        while not isinstance(notice := self._notices.get(timeout=120), Done):
            said += notice.data if isinstance(notice, Printed) else b""
        assert notice.code == code, said.decode()

    def calls_of(self, program, **rule):
        self.start(program, **rule)
        self.finish()
        caught = [self.caught.get() for _ in range(self.caught.qsize())]
        traced = [Traced(each.call, "", False, each.source, each.is_synced, each.is_exchange) for each in caught]
        return [shown(each, str(self.folder), "\0").replace("~/", "") for each in traced]


@pytest.fixture
def watched(tmp_path):
    argv = agent_command(sys.executable, "server")
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Watched(Agent(process.stdout, process.stdin), tmp_path)
        process.stdin.close()


@pytest.mark.parametrize("restarts", [False, True], ids=["no SA_RESTART", "SA_RESTART"])
def test_no_signal_interrupts_a_call_or_has_it_counted_twice(watched, restarts):
    program = f"""
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.siginterrupt(signal.SIGALRM, {not restarts})
        file = os.open("a", os.O_CREAT | os.O_WRONLY)
        for _ in range(300):
            signal.setitimer(signal.ITIMER_REAL, 0.00005)
            assert (libc.rename(b"a", b"a"), libc.write(file, b"x", 1)) == (0, 1), ctypes.get_errno()
        signal.setitimer(signal.ITIMER_REAL, 0)
    """
    assert watched.calls_of(program) == ["create a", *["rename a to a", "write a"] * 300]


def test_a_signal_that_is_ignored_ends_no_wait_and_one_that_is_handled_does(watched):
    program = """
        poller, events = select.epoll(), ctypes.create_string_buffer(64)
        chatter = subprocess.Popen(["sh", "-c", "while kill -WINCH $PPID; do sleep 0.02; done"])
        began = time.monotonic()
        assert libc.epoll_wait(poller.fileno(), events, 1, 500) == 0, ctypes.get_errno()
        assert time.monotonic() - began >= 0.5
        signal.signal(signal.SIGWINCH, lambda *_: None)
        assert (libc.epoll_wait(poller.fileno(), events, 1, -1), ctypes.get_errno()) == (-1, errno.EINTR)
        chatter.kill()
    """
    assert watched.calls_of(program) == []


def test_an_endless_wait_outlasts_ignored_signals_and_leaves_the_next_wait_its_whole_time(watched):
    program = """
        poller, events, (reader, writer) = select.epoll(), ctypes.create_string_buffer(64), os.pipe()
        poller.register(reader, select.EPOLLIN)
        chatter = "sleep 0.3; for n in 1 2 3 4 5; do kill -WINCH $PPID; sleep 0.05; done; echo"
        subprocess.Popen(["sh", "-c", chatter], stdout=writer)
        for limit_ms, ready in ((200, 0), (-1, 1), (200, 0)):
            began = time.monotonic()
            assert libc.epoll_wait(poller.fileno(), events, 1, limit_ms) == ready, ctypes.get_errno()
            assert ready or time.monotonic() - began >= 0.2
            os.read(reader, ready)
    """
    assert watched.calls_of(program) == []


def test_a_wait_for_a_lock_that_the_kernel_starts_again_is_one_call(watched):
    program = """
        first, second = (os.open("lock", os.O_CREAT) for _ in range(2))
        fcntl.flock(first, fcntl.LOCK_EX)
        subprocess.Popen(["sh", "-c", "for n in 1 2 3; do sleep 0.05; kill -WINCH $PPID; done"], pass_fds=[first])
        os.close(first)
        fcntl.flock(second, fcntl.LOCK_EX)
    """
    assert watched.calls_of(program) == ["create lock", "flock lock", "flock lock"]


def test_a_write_to_a_pipe_that_is_started_again_hides_no_write_to_a_file(watched):
    program = """
        signal.signal(signal.SIGALRM, lambda *_: None)
        signal.siginterrupt(signal.SIGALRM, False)
        file, (reader, writer), data = os.open("a", os.O_CREAT | os.O_WRONLY), os.pipe(), b"x"
        os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
        subprocess.Popen(["sh", "-c", "sleep 0.5; head -c 8192 > /dev/null"], stdin=reader)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        syscall, number = ctypes.CDLL(None).syscall, {"x86_64": 1, "aarch64": 64}[platform.machine()]
        for target in (file, writer, file):
            assert syscall(*map(ctypes.c_long, (number, target)), data, *map(ctypes.c_long, (1, 0, 0, 0))) == 1
    """
    assert watched.calls_of(program) == ["create a", "write a", "write a"]


def test_a_trap_can_report_only_the_first_call_of_each_kind(watched):
    program = """
        for name in "ab":
            print("text", file=open(name, "w"), flush=True)
        os.unlink("b")
        os.unlink("a")
    """
    assert watched.calls_of(program, once_per_kind=True) == ["create a", "write a", "unlink b"]


def test_a_process_can_be_stopped_and_continued(watched):
    program = """
        child = subprocess.Popen(["sh", "-c", "kill -STOP $$; mkdir late"])
        assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
        time.sleep(0.1)
        os.mkdir("early")
        child.send_signal(signal.SIGCONT)
        assert child.wait() == 0
    """
    assert watched.calls_of(program) == ["mkdir early", "mkdir late"]


@pytest.mark.parametrize("threads", [0, 2])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_fatal_signal_ends_a_held_process_without_its_call(watched, number, threads):
    program = f"""
        for _ in range({threads}):
            threading.Thread(target=time.sleep, args=[99]).start()
        os.mkdir("made")
    """
    watched.start(program, action="hold")
    watched.caught.get(timeout=60)
    watched.agent.signal(watched.topic, number)
    watched.agent.lift(watched.trap)
    watched.finish(-number)
    assert not (watched.folder / "made").exists()


def test_a_listener_of_the_tools_own_works_and_hides_no_call(watched):
    program = """
        listener = listen_for_mkdirat()
        maker = threading.Thread(target=lambda: os.mkdir("by a thread", dir_fd=os.open(".", 0)))
        maker.start()
        let_one_through(listener)
        maker.join()
        child = subprocess.Popen([sys.executable, "-Sc", "import os; os.mkdir('by a child', dir_fd=os.open('.', 0))"])
        let_one_through(listener)
        child.wait()
        os.rmdir("by a thread")
    """
    assert watched.calls_of(program) == ["mkdir by a thread", "mkdir by a child", "rmdir by a thread"]
    assert not watched.agent.refusals


def test_nor_does_one_that_is_given_to_threads_that_are_running(watched):
    program = """
        go = threading.Event()
        maker = threading.Thread(target=lambda: go.wait() and os.mkdir("made", dir_fd=os.open(".", 0)))
        maker.start()
        listener = listen_for_mkdirat(1 | 16)  # These are TSYNC and TSYNC_ESRCH.
        go.set()
        let_one_through(listener)
        maker.join()
    """
    assert watched.calls_of(program) == ["mkdir made"]


def test_io_uring_is_missing(watched):
    program = "assert (libc.syscall(425, 1, ctypes.create_string_buffer(120)), ctypes.get_errno()) == (-1, 38)"
    assert watched.calls_of(program) == []


def test_a_second_tracer_is_reported(watched):
    watched.calls_of("assert libc.ptrace(0, 0, 0, 0) == -1")
    (refusal,) = watched.agent.refusals
    assert "tried to use ptrace" in refusal


CHANGES = {
    "creation": (
        "for _ in range(2): open('a', 'a').close()\nopen('a', 'w').close(); os.mkfifo('b')",
        ["create a", "truncate a", "create b"],
    ),
    "through a link": (
        "os.symlink('a', 'b'); open('b', 'w').close(); os.chmod('b', 0o700); os.rename('b', 'c')",
        ["symlink b", "create a", "chmod a", "rename b to c"],
    ),
    "room and modes": (
        "f = os.open('a', os.O_CREAT | os.O_RDWR, 0o600); os.posix_fallocate(f, 0, 9); os.fchmod(f, 0o600)\n"
        "os.fchmod(f, 0o640); os.chmod('a', 0o600); os.chmod(f'/proc/self/fd/{f}', 0o400)",
        ["create a", "allocate a", "chmod a", "chmod a", "chmod a"],
    ),
    "rm -rf": (
        "os.makedirs('a/b'); subprocess.run(['rm', '-rf', 'a'])",
        ["mkdir a", "mkdir a/b", "rmdir a/b", "rmdir a"],
    ),
    "an unnamed file": (
        "f = os.open('.', os.O_TMPFILE | os.O_RDWR); os.write(f, b'x')\n"
        "libc.linkat(-100, b'/proc/self/fd/%d' % f, -100, b'a', 0x400); os.rename('a', 'b'); os.fsync(f)",
        ["write #1", "link #1 to a", "rename a to b", "fsync b"],
    ),
    "synced writes": (
        "for flag in (os.O_DSYNC, os.O_SYNC, 0): os.write(f := os.open('a', os.O_CREAT | os.O_RDWR | flag), b'x')\n"
        "os.pwritev(f, [b'x'], 0, os.RWF_DSYNC)",
        ["create a", "write a (synced)", "write a (synced)", "write a", "write a (synced)"],
    ),
    "an exchange": (
        "os.mkdir('a'); os.mkdir('b'); libc.renameat2(-100, b'a', -100, b'b', 2)",
        ["mkdir a", "mkdir b", "exchange a and b"],
    ),
}


@pytest.mark.parametrize("case", CHANGES)
def test_each_kind_of_change_is_seen(watched, case):
    program, expected = CHANGES[case]
    assert watched.calls_of(program) == expected


def test_a_trap_on_either_side_catches_an_exchange(watched):
    program = "os.mkdir('a'); os.mkdir('b'); libc.renameat2(-100, b'a', -100, b'b', 2)"
    assert len(watched.calls_of(program, kinds=("rename",), path="a")) == 1


def test_a_stand_in_can_put_a_process_to_sleep_and_then_let_it_make_its_call(tmp_path):
    asked, released = threading.Event(), threading.Event()
    watch = Watch([], {"mkdir": lambda _: None if released.is_set() else asked.set() or released})
    daemon = Daemon(["mkdir", "-m", "700", f"{tmp_path}/made"], f"{tmp_path}/log", watch)
    assert asked.wait(60)
    assert not (tmp_path / "made").exists()
    released.set()
    assert (daemon.wait(), (tmp_path / "made").stat().st_mode & 0o777) == (0, 0o700)
