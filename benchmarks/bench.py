"""`make bench`: print the tables of docs/benchmarks.md. Everything runs on private engines."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from fault_costs import costs, untouched
from guests import vm
from host_events import bases, hosts
from measuring import Settings
from ranking import LEAST_ROUNDS
from reboots import parallel, reboot, simulated
from scaling import commands, flood, scale
from support import private_engine
from sweeps import findings, sweep

from outlast.hosts.docker import engine, images

OF_THE_SWEEP = (sweep, findings, costs, untouched)
OTHERS = (simulated, parallel, reboot, hosts, bases, vm, commands, scale, flood)
PARTS = {part.__name__: part for part in (*OF_THE_SWEEP, *OTHERS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=LEAST_ROUNDS, help="turns for each contender")
    parser.add_argument("--scenarios", type=int, default=8, help="scenarios in a turn")
    arguments = parser.parse_args()
    with private_engine() as url, tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.environ["DOCKER_HOST"] = url
        with engine.connect({"DOCKER_HOST": url}) as client:
            images.provide_busybox(client)
            print(f"{os.cpu_count()} cores, Docker {client.info().version}, Python {sys.version.split()[0]}")
        for name in arguments.parts:
            began = time.monotonic()
            PARTS[name](Settings(Path(folder), arguments.rounds, arguments.scenarios))
            print(f"\n(`{name}` took {time.monotonic() - began:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
