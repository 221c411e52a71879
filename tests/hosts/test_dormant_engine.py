"""An engine starts on its first use, and until then a tool finds what it would find of a running one."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ISOLATED, play, sh, story, toy_with, until

from outlast.hosts.disposable.host import DisposableHost
from outlast.hosts.errors import EngineUnreachable
from outlast.hosts.protocol import HostRequest

LOOKS = """
stat -c '%n %F %a %U %G' /var/run/docker.sock /run/containerd/containerd.sock /run/docker.pid
cat /run/docker.pid /proc/net/route /proc/sys/net/ipv4/ip_forward
cd /sys/class/net; ls; cat docker0/flags docker0/mtu docker0/addr_assign_type
for name in containerd dockerd; do
    ps -o pid=,ppid=,user=,args= -C $name; readlink /proc/$(pidof $name)/exe
    test "$(ps -o state= -C $name | tr RD SS)" = S
done
"""
RUN = "docker run --rm --network none outlast/busybox echo inside"


@pytest.fixture
def host():
    with contextlib.closing(ISOLATED.open(frozenset({"reboot", "power-cut"}), HostRequest())) as opened:
        yield opened


def has_started(host):
    return bool(host.agent.run(["ls", "/var/lib/docker"]).output)


def test_its_sockets_processes_and_bridge_look_the_same_before_and_after_it_starts(host):
    before, written = sh(host, LOOKS), host.agent.footprint()["files"]
    assert before["code"] == 0, before["output"]
    assert sh(host, "pkill -HUP -x dockerd")["code"] == 0
    engine = host.engine
    assert engine.containers() == engine.volumes() == engine.networks() == engine.events() == []
    assert not has_started(host)
    host.wake_engine()
    assert has_started(host)
    after = sh(host, LOOKS)
    assert (after["code"], after["output"]) == (0, before["output"])
    assert host.agent.footprint()["files"] == written


@pytest.mark.parametrize(
    ("script", "output"),
    [("ip -brief address", "172.17.0.1/16"), ("iptables -t nat -S", "DOCKER"), ("ctr version", "Server")],
)
def test_another_way_of_looking_at_it_starts_it(host, script, output):
    assert output in sh(host, script)["output"]
    assert has_started(host)


def test_a_server_that_bound_to_the_bridge_before_it_started_is_reached_from_a_container(host):
    served = sh(host, "echo served > index.html; busybox httpd -p 172.17.0.1:8000")
    assert served["code"] == 0, served["output"]
    assert not has_started(host)
    assert sh(host, "docker run --rm outlast/busybox wget -qO- http://172.17.0.1:8000")["output"] == "served\n"


def test_the_first_command_has_a_pid_that_kill_does_not_take_for_a_signal(host):
    script = 'setsid sleep 4242 & until test "$(ps -o pgid= $!)" -eq $!; do :; done; env kill -- -$!'
    killed = sh(host, script)
    assert (killed["code"], killed["output"]) == (0, "")
    assert not has_started(host)


def test_its_start_saves_none_of_a_tools_unsynced_writes(host):
    host.expect_power_cut()
    assert sh(host, "echo unsynced | tee ~/note /etc/note /var/lib/note; docker version")["code"] == 0
    host.power_cut("everything")
    assert not any(host.agent.exists(f"{folder}/note") for folder in (host.home, "/etc", "/var/lib"))


@pytest.mark.parametrize("is_first_of_the_process", [True, False])
def test_clients_that_come_at_once_all_find_its_image(host, monkeypatch, is_first_of_the_process):
    if is_first_of_the_process:
        monkeypatch.setattr(DisposableHost, "_image_store", None)
    else:
        with contextlib.closing(ISOLATED.open(frozenset(), HostRequest())) as earlier:
            assert earlier.engine.has_image("outlast/busybox")
        assert DisposableHost._image_store
    host.reboot()
    assert not has_started(host)
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda pause: sh(host, f"sleep {pause}; {RUN}")["output"], (0, 0, 0.2))
        assert list(runs) == ["inside\n"] * 3


def test_a_cut_leaves_it_its_image_and_from_then_on_it_brings_containers_back_unasked(host):
    sh(host, "docker version")
    host.power_cut("everything")
    sh(host, "docker run -d --init --restart always --network none outlast/busybox sleep 4242")
    host.reboot()
    assert until(lambda: "sleep 4242" in [process.command for process in host.agent.processes(everything=True)])


@pytest.mark.parametrize(("number", "leaves_socket"), [("TERM", False), ("KILL", True)])
def test_one_that_is_killed_before_its_first_use_stays_down_until_it_is_started(host, number, leaves_socket):
    sh(host, f"kill -{number} $(cat /run/docker.pid)")
    until(lambda: not host.agent.is_engine_dormant())
    assert host.agent.exists("/run/docker.sock") == leaves_socket
    assert "Cannot connect to the Docker daemon" in sh(host, "docker ps")["output"]
    with pytest.raises(EngineUnreachable):
        host.engine.containers()
    host.start_engine()
    assert sh(host, RUN)["output"] == "inside\n"


def test_one_whose_settings_a_tool_has_changed_starts_at_the_next_boot(host):
    host.agent.write("/etc/docker/daemon.json", b'{"metrics-addr": "127.0.0.1:9323", "experimental": true}')
    host.reboot()
    assert "tcp 127.0.0.1:9323" in [listener.address for listener in host.agent.listeners(everything=True)]


def test_a_tool_is_not_blamed_for_an_engine_that_does_not_wake(tmp_path):
    steps = [{"shell": "echo nonsense > /run/containerd.toml"}, {"shell": "docker ps"}]
    result = play(story(tmp_path / "s.yaml", steps), tmp_path)
    assert result.verdict == "inconclusive"
    assert "the host's engine did not start: containerd did not start" in result.failure.message


@pytest.mark.parametrize(("changes", "test"), [({}, "-n"), ({"containers": None}, "-z")])
def test_only_a_tool_with_containers_has_it_started_before_its_first_verb(tmp_path, changes, test):
    verbs = {"look": {"run": ["sh", "-c", f'test {test} "$(ls /var/lib/docker)"']}}
    result = play(story(tmp_path / "s.yaml", [{"tool": "look"}]), tmp_path, toy_with(tmp_path, verbs=verbs, **changes))
    assert result.verdict == "passed", result.summary
