import contextlib
import fcntl
import shutil
import tempfile
from pathlib import Path

import pytest
from runners import Lab
from support import Cli, private_engine

from outlast.hosts.docker import engine as engines
from outlast.hosts.docker import images


@pytest.fixture(autouse=True)
def turn(request):
    """Tests share a lock on this file, and one that must run alone takes it for itself."""
    alone = request.node.get_closest_marker("alone")
    # Whoever waits for the lock holds the queue, so that the other worker cannot keep slipping past.
    with open(__file__) as lock, open(Path(__file__).with_name("support.py")) as queue:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield


@pytest.fixture(scope="session")
def engine():
    with private_engine() as url:
        with engines.connect({"DOCKER_HOST": url}) as client:
            images.provide_busybox(client)
        yield url


@pytest.fixture
def cli(tmp_path):
    state = Path(tempfile.mkdtemp(prefix="ol-", dir="/var/tmp"))  # short, because sockets go below it
    yield Cli(tmp_path, state)
    shutil.rmtree(state)


@pytest.fixture
def lab(tmp_path):
    with contextlib.closing(Lab(tmp_path / "lab")) as made:
        yield made
