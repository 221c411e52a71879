"""The kernel's cache of names, which denies what it has while something is being mounted."""

import os
import subprocess
from collections import Counter

from support import write

from outlast.agent.machine.name_cache import cached_paths


def test_the_cache_can_be_asked_while_other_hosts_mount_their_disks(tmp_path, monkeypatch):
    for name in ("lib/used", "home/private"):
        write(tmp_path / name, "")
    monkeypatch.chdir(tmp_path)
    tree = os.open(tmp_path, os.O_PATH)
    with subprocess.Popen(["sh", "-c", "while unshare --mount true; do :; done"]) as mounting:
        try:
            answers = Counter(tuple(cached_paths({"/": tree}, {"/home"})) for _ in range(10_000))
            assert mounting.poll() is None
        finally:
            mounting.kill()
            os.close(tree)
    ((usual, count),) = answers.most_common(1)
    assert usual == ("/", "/lib", "/lib/used")
    assert count > 9_900
