import os
import subprocess
from collections import Counter

import pytest

SELECTIONS = {
    "pr": ["--suite", "pr"],
    "contracts": ["--suite", "contracts", "--tool", "boxctl"],
    # The third story with systemd is in the pr suite.
    "systemd": ["boxctl-service/survives-a-late-boot", "boxctl-service/recovers-with-reused-pids"],
}


@pytest.mark.soak
@pytest.mark.alone(reason="its busy loops would use up the budget of another test's sweep")
@pytest.mark.parametrize("name", SELECTIONS)
def test_verdicts_stay_the_same_under_load(cli, name):
    """Twenty times over, with two workers and a busy loop for each core."""
    busy = [
        subprocess.Popen(["setpriv", "--pdeathsig", "KILL", "sh", "-c", "while :; do :; done"])
        for _ in range(os.cpu_count())
    ]
    try:
        cli("run", *SELECTIONS[name], "--repeat", "20", "-n", "2")
    finally:
        for process in busy:
            process.kill()
            process.wait()
    assert set(Counter((one["id"], one["verdict"]) for one in cli.results["scenarios"]).values()) == {20}
