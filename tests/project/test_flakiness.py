import os
import subprocess
from collections import Counter

import pytest


@pytest.mark.full
@pytest.mark.parametrize("selection", [("--suite", "pr"), ("--suite", "contracts", "--tool", "boxctl")], ids=" ".join)
def test_verdicts_stay_the_same_under_load(cli, selection):
    """Twenty times over, with two workers and a busy loop for each core."""
    busy = [
        subprocess.Popen(["setpriv", "--pdeathsig", "KILL", "sh", "-c", "while :; do :; done"])
        for _ in range(os.cpu_count())
    ]
    try:
        cli("run", *selection, "--repeat", "20", "-n", "2")
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert set(Counter((one["id"], one["verdict"]) for one in cli.results["scenarios"]).values()) == {20}
