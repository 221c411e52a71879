import contextlib
import shutil
import tempfile
from pathlib import Path

import pytest
from runners import Lab
from support import Cli, private_engine

from outlast.hosts import engine as engines
from outlast.hosts import images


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
