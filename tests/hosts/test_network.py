"""`--allow network`. All traffic stays in a network namespace that the test has made."""

import json
import sys
from pathlib import Path

import pytest
from support import TOY, story, toy_with

IMAGE = "registry.test:5000/pulled"
FETCH = "busybox wget -q -O-"
INSECURE = json.dumps({"storage-driver": "overlay2", "insecure-registries": ["registry.test:5000"]})


def outside(tmp_path):
    namespaces = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    return [*namespaces, sys.executable, str(Path(__file__).with_name("outside.py")), str(tmp_path)]


@pytest.mark.parametrize("needs", [[], pytest.param(["systemd"], marks=pytest.mark.full)])
def test_a_tool_pulls_an_image_and_has_its_route_after_a_reboot(cli, tmp_path, needs):
    trust = {"run": ["sh", "-c", f"echo '{INSECURE}' > /etc/docker/daemon.json"]}
    profile = toy_with(tmp_path, setup=[trust], needs=["network", *needs])
    publish = f"docker import - {IMAGE} < root.tar; docker push {IMAGE}; docker rmi {IMAGE}"
    given = [
        {"shell": f"docker export $(docker create outlast/busybox) > root.tar; {publish}"},
        {"run": f"docker pull {IMAGE}"},
        {"run": f"docker run --detach --init --restart always --name pulled {IMAGE} sleep 4242"},
    ]
    expect = [
        {"http": {"url": "http://web.test:8000/", "equals": "hello from outside"}},
        {"command": {"run": "docker exec pulled wget -q -O- http://web.test:8000/", "equals": "hello from outside"}},
        {"command": {"run": f"{FETCH} http://10.0.2.2:8001/", "exit": "nonzero"}},
        {"command": {"run": f"{FETCH} http://10.0.2.3:8001/", "exit": "nonzero"}},
        {"process": {"matches": "slirp4netns", "state": "absent"}},
    ]
    manifest = story(tmp_path / "m.yaml", [{"reboot": {"late": "network"}} if needs else "reboot"], expect, given)
    cli("run", manifest, "--tool", profile, "--allow", "network", prefix=outside(tmp_path))


def test_without_the_flag_there_is_no_route(cli, tmp_path):
    no_answer = {"command": {"run": f"{FETCH} http://192.0.2.1:8000/", "exit": "nonzero", "contains": "unreachable"}}
    manifest = story(tmp_path / "m.yaml", [], [no_answer])
    cli("run", manifest, "--tool", TOY, prefix=outside(tmp_path))
    assert "pass --allow network" in cli("run", manifest, "--tool", toy_with(tmp_path, needs="network"), code=3)


def test_the_container_host_gets_the_network_of_its_engine(cli, engine, tmp_path):
    """The test's engine has a network namespace of its own, and the gateway is slirp4netns itself."""
    manifest = story(tmp_path / "m.yaml", ["reboot"], [{"command": "busybox ping -c1 -W5 10.0.2.2"}])
    cli("run", manifest, "--tool", TOY, "--host", "container", "--allow", "network", env={"DOCKER_HOST": engine})
