"""The scenario as hand-written pytest with the Docker SDK."""

import json
import os
import subprocess

import docker
import pytest

BOXCTL = os.environ["BOXCTL"]


@pytest.fixture(scope="session")
def client():
    return docker.from_env()


@pytest.mark.parametrize("number", range(int(os.environ["SCENARIOS"])))
def test_scenario(number, client, tmp_path):
    name, env = f"hand{number}", {**os.environ, "HOME": str(tmp_path)}
    selector = {"label": f"boxctl.dev/box={name}"}

    def boxctl(*words, check=True):
        subprocess.run([BOXCTL, *words], env=env, check=check, capture_output=True, timeout=30)

    def entry():
        return json.loads((tmp_path / ".boxctl/boxes.json").read_text())["boxes"][name]

    boxctl("gateway", "start")
    try:
        boxctl("create", name)
        before, (container,) = entry(), client.containers.list(filters=selector)
        container.stop()
        boxctl(name, "status", check=False)
        assert os.access(BOXCTL, os.X_OK)
        assert entry() == before
        assert [one.id for one in client.containers.list(all=True, filters=selector)] == [container.id]
    finally:
        boxctl("gateway", "stop")
        boxctl("destroy", name, "--yes")
