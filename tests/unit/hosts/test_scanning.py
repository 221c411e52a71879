"""A scan that goes by what has changed must find all that a new one does."""

import json
import mmap
import os
import random
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from outlast.agent import scanning
from outlast.agent.scanning import Scanner
from outlast.hosts.client.agent import _with_changes


@pytest.fixture
def folder():
    """It is on a disk, which /tmp need not be."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as path:
        yield Path(path)


def let_the_clock_tick():
    time.sleep(1.2 * scanning.TICK_NS / 1e9)


def changed(scanner):
    return set(json.loads(scanner.changes().partition(b"\n")[0])["changed"])


def change_something(folder, rng):
    path, other = (folder / rng.choice(["a", "b", "c", "a/x", "b/x"]) for _ in range(2))
    actions = [
        lambda: path.write_bytes(rng.choice([b"", b"one", b"two", b"\0\xff\n", bytes(70_000)])),
        path.mkdir,
        path.unlink,
        lambda: shutil.rmtree(path),
        lambda: path.chmod(rng.choice([0o700, 0o755])),
        lambda: path.rename(other),
        lambda: path.symlink_to(other),
        lambda: os.link(other, path),
    ]
    try:
        rng.choice([*actions, actions[0]])()
    except OSError:
        change_something(folder, rng)


@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_it_has_what_a_new_scan_has(folder, seed):
    rng, scanner, files = random.Random(seed), Scanner([str(folder)], [], list), {}
    for _ in range(30):
        change_something(folder, rng)
        if rng.random() < 0.5:
            let_the_clock_tick()
        assert _with_changes(files, scanner.changes()) == _with_changes({}, Scanner([str(folder)], [], None).changes())


def test_only_a_file_that_has_changed_is_read_again(folder, monkeypatch):
    for name in "abc":
        (folder / name).write_text("one")
    let_the_clock_tick()
    scanner = Scanner([str(folder)], [], list)
    scanner.changes()
    read, content = [], scanner._content
    monkeypatch.setattr(scanner, "_content", lambda path: read.append(path) or content(path))
    times = (folder / "b").stat()
    (folder / "b").write_text("two")
    os.utime(folder / "b", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert (changed(scanner), read) == ({f"{folder}/b"}, [f"{folder}/b"])


def test_a_store_into_a_mapped_file_is_seen_although_it_changes_no_date(folder):
    path = folder / "db"
    path.write_bytes(b"aaaa")
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[0:1] = b"b"
        let_the_clock_tick()
        scanner = Scanner([str(folder)], [], lambda: [str(path)])
        scanner.changes()
        memory[1:2] = b"b"
        assert changed(scanner) == {str(path)}
