"""The typed client against a real agent, which runs as a child process and needs no privileges."""

import errno
import gzip
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

import pytest

from outlast.agent.machine.systemd_operations import SystemdOperations
from outlast.agent.server import operation_names
from outlast.hosts.client.agent import Agent
from outlast.hosts.client.channel import agent_command
from outlast.hosts.errors import HostLost, Refused
from outlast.model.commands import Done, Invocation, Lost, Printed, Sprung, TrapRule
from outlast.model.files import FileInfo
from outlast.model.http import HttpAnswer, NoAnswer


@pytest.fixture
def process():
    argv = agent_command(sys.executable, "server")
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as started:
        yield started
        started.stdin.close()
        started.wait(30)


@pytest.fixture
def agent(process):
    return Agent(process.stdout, process.stdin)


def spawn(agent, script, stdin="", traps=None):
    """Start a shell script. Return its topic and the queue of its notices."""
    notices = queue.SimpleQueue()
    topic = agent.subscribe(notices.put)
    agent.spawn(topic, Invocation(["sh", "-c", script], {"PATH": os.defpath}, "/", stdin), traps or {})
    return topic, notices


def take_until(notices, kind):
    taken = [notices.get(timeout=30)]
    while not isinstance(taken[-1], kind):
        taken.append(notices.get(timeout=30))
    return taken


def test_each_operation_has_a_client_method_of_its_name():
    methods = {name: method.__name__ for name, method in vars(Agent).items() if not name.startswith("_")}
    assert methods == {name: name for name in {*operation_names(SystemdOperations), "subscribe"}}


def test_what_steps_import_does_not_load_the_docker_sdk():
    imports = "import outlast.steps, outlast.probes"
    script = f"{imports}, sys; print([name for name in ('docker', 'requests') if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_files(agent, tmp_path):
    file, link = f"{tmp_path}/folder/file", f"{tmp_path}/link"
    agent.write(file, b"one", 0o700)
    agent.write(file, b"two", append=True, durable=False)
    agent.link(link, file)
    assert (agent.read(link), agent.size(link), agent.resolve(link)) == (b"onetwo", 6, file)
    assert agent.which("file", f"{tmp_path}/folder") == file
    found = agent.scan([str(tmp_path)])
    assert found[link] == FileInfo("link", "0777", file, size=6, sha256=found[file].sha256, text="onetwo")
    assert (found[file].mode, found[file].text) == ("0700", "onetwo")
    assert file not in agent.scan([str(tmp_path)], ["*/folder"])
    agent.write(file, b"")
    assert agent.read(file) == b""
    assert (agent.remove(file), agent.remove(file)) == (True, False)
    assert (agent.exists(file), agent.read(file)) == (False, None)


def test_a_second_scan_has_the_text_of_old_and_of_changed_files(agent, tmp_path):
    for texts in (["one", "two"], ["one", "three"], ["three", "one"]):
        for name, text in zip("ab", texts, strict=True):
            (tmp_path / name).write_text(text)
        found = agent.scan_again([str(tmp_path)], [])
        assert [found[str(tmp_path / name)].text for name in "ab"] == texts


def test_a_scan_follows_links_but_not_round_a_loop(agent, tmp_path):
    state, data = tmp_path / "state", tmp_path / "data"
    agent.write(f"{data}/db", b"x")
    for link, target in {"data": data, "again": data, "self": state, "up": tmp_path, "kernel": "/proc"}.items():
        agent.link(f"{state}/{link}", str(target))
    agent.link(f"{data}/back", str(state))
    found = {path.removeprefix(str(state)) for path in agent.scan([str(state)])}
    assert found == {"", "/again", "/again/db", "/again/back", "/data", "/self", "/up", "/kernel"}


def test_a_search_takes_any_bytes(agent, tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(b"\xff\x00needle" * 20))
    found = agent.search([str(tmp_path)], [], [b"absent", b"needle\xff\x00needle"])
    assert found == [(f"{tmp_path}/packed", 1)]


def test_a_failed_or_unknown_operation_is_refused_and_the_agent_goes_on(agent, tmp_path):
    with pytest.raises(Refused) as refusal:
        agent.size(f"{tmp_path}/none")
    assert refusal.value.errno == errno.ENOENT
    for name in ("shut_down", "_supervisors"):
        with pytest.raises(Refused, match=f"no operation '{name}'"):
            agent._request(name, {}, b"", 30)
    assert agent.exists("/")


def test_a_commands_notices(agent):
    _, notices = spawn(agent, "cat; echo bad >&2; exit 3", stdin="good")
    *earlier, done = take_until(notices, Done)
    assert {Printed("stdout", b"good"), Printed("stderr", b"bad\n")} <= set(earlier)
    assert (done.code, done.timed_out, done.holders) == (3, False, [])


def test_processes_holders_and_signals(agent):
    topic, notices = spawn(agent, "echo ready; while :; do sleep 1; done")
    take_until(notices, Printed)
    shell = agent.processes()[0]
    assert shell.command.startswith("sh -c echo ready")
    assert shell.key in [holder.key for holder in agent.holders(topic)]
    assert agent.signal(topic, signal.SIGTERM)
    assert take_until(notices, Done)[-1].code == -signal.SIGTERM
    agent.end(topic)
    assert agent.processes() == []


def test_a_trap_holds_a_system_call_until_it_is_lifted(agent, tmp_path):
    caught = queue.SimpleQueue()
    trap = agent.subscribe(caught.put)
    rule = TrapRule(f"write {tmp_path}/.*", kinds=("write",))
    _, notices = spawn(agent, f"echo text > {tmp_path}/file", traps={trap: rule})
    assert caught.get(timeout=30) == Sprung(f"write {tmp_path}/file", mock.ANY, "sh", size=len("text\n"))
    assert agent.read(f"{tmp_path}/file") == b""
    agent.lift(trap)
    take_until(notices, Done)
    assert agent.read(f"{tmp_path}/file") == b"text\n"


@pytest.mark.parametrize(
    ("lock", "follows_a_pid", "handling", "dies"),
    [
        ("$$", True, "signal(SIGINT, SIG_DFL)", True),
        ("held", False, "signal(SIGINT, SIG_IGN)", False),
        ("1", False, "signal(SIGINT, default_int_handler)", False),
        ("held", False, "signal(SIGINT, SIG_DFL); pthread_sigmask(SIG_BLOCK, [SIGINT])", False),
    ],
)
def test_a_trap_can_note_whether_a_pid_is_on_disk_and_ctrl_c_would_kill(
    agent, tmp_path, lock, follows_a_pid, handling, dies
):
    caught = queue.SimpleQueue()
    rule = TrapRule(f"write {tmp_path}/.*", "note", onward=True, kinds=("write",), notes_circumstances=True)
    program = f"from signal import *; {handling}; open('data', 'w').write('x')"
    script = f'cd {tmp_path}; echo {lock} > lock; exec {sys.executable} -c "{program}"'
    take_until(spawn(agent, script, traps={agent.subscribe(caught.put): rule})[1], Done)
    first, second = caught.get(timeout=30), caught.get(timeout=30)
    assert (first.follows_a_pid, second.follows_a_pid, second.dies_of_ctrl_c) == (False, follows_a_pid, dies)


class Teapot(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(418)
        self.end_headers()
        self.wfile.write(self.path.encode())


def test_fetch_and_listeners(agent):
    with HTTPServer(("127.0.0.1", 0), Teapot) as server:
        address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert agent.fetch(f"http://{address}?a=b", 30) == HttpAnswer(418, "/?a=b", cut=False)
        assert f"tcp {address}" in [listener.name for listener in agent.listeners(everything=True)]
        assert agent.listeners() == []
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert isinstance(agent.fetch(f"http://127.0.0.1:{deaf.getsockname()[1]}", 30), NoAnswer)


def test_each_thread_gets_its_own_answer(agent):
    paths = [f"/nowhere/{number}" for number in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(agent.resolve, paths)) == paths


def test_an_agent_that_goes_tells_listeners_and_callers(agent, process):
    notices = queue.SimpleQueue()
    agent.subscribe(notices.put)
    process.kill()
    assert notices.get(timeout=30) == Lost("the connection to the host was lost")
    with pytest.raises(HostLost, match=agent.lost):
        agent.exists("/")


def test_a_call_has_a_time_limit(agent):
    with pytest.raises(HostLost, match=r"did not answer 'run' within 0.01s"):
        agent._request("run", {"argv": ["sleep", "1"]}, b"", 0.01)
