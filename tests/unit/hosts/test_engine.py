"""The Docker client against a fake engine on a Unix socket, which can hang, drip or refuse."""

import contextlib
import json
import socketserver
import struct
import tempfile
import threading
from http.server import BaseHTTPRequestHandler

import pytest
from docker import APIClient

from outlast.hosts.docker.engine import DockerEngine, connect, explain
from outlast.hosts.errors import EngineRefused, EngineUnreachable
from outlast.model.containers import Limits, Network

INSPECTED = {
    "Id": "abc",
    "Name": "/box",
    "RestartCount": 2,
    "State": {"Status": "running", "Pid": 7, "ExitCode": 0, "OOMKilled": False, "StartedAt": "then"},
    "Config": {"Image": "busybox", "Labels": None, "Tty": False},
    "HostConfig": {"RestartPolicy": {"Name": ""}, "CpuQuota": 50_000, "Memory": 64, "PidsLimit": None},
    "Mounts": [{"Source": "/src", "Destination": "/b"}, {"Name": "data", "Source": "/var/x", "Destination": "/a"}],
}
LOG_LINE = struct.pack(">BxxxL", 1, 5) + b"line\n"


class Handler(BaseHTTPRequestHandler):
    """Answers by the server's `routes`, which map the end of a path to a function of the handler."""

    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        self.server.requests.append(f"{self.command} {path}")
        route = next((route for end, route in self.server.routes.items() if path.endswith(end)), self.server.otherwise)
        with contextlib.suppress(OSError):
            route(self)
        self.close_connection = True

    do_GET = do_POST = do_DELETE = answer

    def write_head(self, status=200):
        self.wfile.write(b"HTTP/1.1 %d X\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n" % status)

    def write_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def reply(*chunks, status=200):
    def route(handler):
        handler.write_head(status)
        for chunk in chunks:
            handler.write_chunk(chunk if isinstance(chunk, bytes) else json.dumps(chunk).encode())
        handler.write_chunk(b"")

    return route


def hang(handler):
    handler.server.over.wait()


def hang_in_the_body(handler):
    handler.write_head()
    hang(handler)


def drip_the_head(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
    while not handler.server.over.wait(0.01):
        handler.wfile.write(b"x")


def drip_the_body(handler):
    handler.write_head()
    while not handler.server.over.wait(0.01):
        handler.write_chunk(LOG_LINE)


@pytest.fixture
def fake():
    with (
        tempfile.TemporaryDirectory() as folder,  # The path of `tmp_path` may be too long for a socket.
        socketserver.ThreadingUnixStreamServer(f"{folder}/sock", Handler) as server,
    ):
        server.url = f"unix://{folder}/sock"
        server.over = threading.Event()
        server.requests = []
        server.routes = {"/abc/json": reply(INSPECTED), "/create": reply({"Id": "abc"}), "/abc": reply()}
        server.otherwise = reply({"message": "no such thing"}, status=404)
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.over.set()
        server.shutdown()


def engine_at(fake, limit_s=30):
    """The SDK's own timeout is left long, so that only Outlast's deadline can end a call."""
    return DockerEngine(APIClient(fake.url, version="1.41", timeout=3600), limit_s, stream_limit_s=2 * limit_s)


def read_volume(engine):
    with engine.volume_archive("data", {"owner": "test"}) as archive:
        return archive.read()


@pytest.mark.parametrize("misbehaviour", [hang, hang_in_the_body, drip_the_head, drip_the_body])
@pytest.mark.parametrize(
    "use",
    [DockerEngine.containers, DockerEngine.events, lambda engine: list(engine.logs("abc")), read_volume],
    ids=["call", "events", "logs", "volume"],
)
def test_a_call_to_an_engine_that_never_finishes_ends(fake, misbehaviour, use):
    fake.otherwise = misbehaviour
    with pytest.raises(EngineUnreachable, match=r"^the Docker engine is unreachable: timed out$"):
        use(engine_at(fake, limit_s=0.1))


def test_connecting_to_an_engine_that_drips_ends(fake):
    fake.otherwise = drip_the_head
    with pytest.raises(EngineUnreachable, match=f"^cannot reach the Docker engine at {fake.url}: timed out$"):
        connect({"DOCKER_HOST": fake.url}, limit_s=1)


def test_a_refusal_has_the_engines_words_whichever_client_met_it(fake):
    engine = engine_at(fake)
    for use in (lambda: engine.pause("abc"), lambda: list(engine.logs("abc"))):
        with pytest.raises(EngineRefused, match=r"^the Docker engine refused: no such thing$") as refusal:
            use()
        assert refusal.value.status == 404
    with pytest.raises(OSError) as from_the_sdk:
        engine.client.pause("abc")
    assert explain(from_the_sdk.value) == explain(refusal.value)


def test_an_engine_that_is_down_is_unreachable(fake):
    engine = DockerEngine(APIClient(f"{fake.url}.none", version="1.41"))
    with pytest.raises(EngineUnreachable, match=r"^the Docker engine is unreachable: No such file or directory$"):
        engine.volumes()


def test_containers_are_typed_and_one_that_has_just_gone_is_left_out(fake):
    fake.routes["/containers/json"] = reply([{"Id": "gone"}, {"Id": "abc"}])
    (container,) = engine_at(fake).containers()
    assert (container.name, container.pid, container.restart_policy, container.labels) == ("box", 7, "no", {})
    assert container.limits == Limits(cpus=0.5, memory=64, memory_swap=0, pids=0)
    assert container.mounts == ["/src:/b", "data:/a"]


def test_built_in_networks_are_left_out(fake):
    fake.routes["/networks"] = reply([{"Id": name, "Name": name, "Labels": None} for name in ("bridge", "mine")])
    assert engine_at(fake).networks() == [Network("mine", "mine", {})]


def test_a_long_log_comes_whole(fake):
    fake.routes["/logs"] = reply(*[LOG_LINE] * 1000)
    assert b"".join(engine_at(fake).logs("abc")) == b"line\n" * 1000


def test_the_container_that_reads_a_volume_is_removed_even_if_reading_fails(fake):
    with pytest.raises(EngineRefused):
        read_volume(engine_at(fake))
    assert fake.requests[-1] == "DELETE /v1.41/containers/abc"
    fake.routes["/archive"] = reply(b"one", b"two")
    assert read_volume(engine_at(fake)) == b"onetwo"


def test_removing_by_no_label_is_refused(fake):
    with pytest.raises(ValueError, match="would match everything"):
        engine_at(fake).remove_labelled({})
    assert fake.requests == []
