"""The same scenarios played by Outlast, by a plain shell script and by the peers in `peers/`."""

from __future__ import annotations

import functools
import shutil

import ranking
from measuring import BIN, HERE, Argv, Settings, measure, outlast, remove_cgroups
from ranking import FLOOR, OURS
from support import BOXCTL, INIT

from outlast.hosts.docker import images

PEERS = HERE / "peers"
CGROUP = "outlast-bench"


def simulated(settings: Settings) -> None:
    """The container is stopped and `status` is run, on an engine that is already there."""
    _rank(settings, f"{settings.scenarios} scenarios, one worker", _simulated_contenders(settings, workers=1))


def parallel(settings: Settings) -> None:
    _rank(settings, f"{settings.scenarios} scenarios, two workers", _simulated_contenders(settings, workers=2))


def reboot(settings: Settings) -> None:
    """Each scenario has a fresh private engine, which is shut down and booted again."""
    count = settings.scenarios // 4
    shutil.copy(images.machine_busybox() or "busybox", settings.folder / "busybox")
    contenders: dict[str, Argv] = {
        FLOOR: ["sh", PEERS / "reboot.sh", str(count), INIT, CGROUP],
        OURS: outlast("run", HERE / "reboot.yaml", "--tool", BOXCTL, "--host", "isolated", "--repeat", str(count)),
    }
    try:
        _rank(settings, f"{count} scenarios with a real reboot", contenders)
    finally:
        remove_cgroups(CGROUP)


def _simulated_contenders(settings: Settings, workers: int) -> dict[str, Argv]:
    count = str(settings.scenarios)
    tests = [f'@test "scenario {number}" {{\n    scenario bats{number}\n}}\n' for number in range(settings.scenarios)]
    (settings.folder / "scenario.bats").write_text(f". '{PEERS}/scenario.sh'\n{''.join(tests)}")
    ours = outlast("run", HERE / "simulated.yaml", "--tool", BOXCTL, "--host", "local", "--repeat", count)
    bats: Argv = ["bats", "scenario.bats"]
    pytest: Argv = [BIN / "pytest", PEERS / "by_hand.py", "-q", "--noconftest", "-p", "no:cacheprovider"]
    pytest += ["--disable-plugin-autoload"]
    if workers > 1:
        ours += ["-n", str(workers)]
        bats += ["--jobs", str(workers)]
        pytest += ["-p", "xdist.plugin", "-n", str(workers)]
    return {
        FLOOR: ["sh", PEERS / "loop.sh", PEERS / "scenario.sh", str(workers)],
        OURS: ours,
        "bats": bats,
        "pytest with the Docker SDK": pytest,
        "Chaos Toolkit": ["sh", PEERS / "loop.sh", PEERS / "chaos.sh", str(workers)],
    }


def _rank(settings: Settings, title: str, contenders: dict[str, Argv]) -> None:
    env = {"SCENARIOS": str(settings.scenarios), "BOXCTL": str(BOXCTL.with_name("boxctl")), "PEERS": str(PEERS)}

    def take_turn(argv: Argv) -> float:
        return measure(argv, settings.folder, env=env).seconds

    turns = {name: functools.partial(take_turn, argv) for name, argv in contenders.items()}
    ranking.print_table(title, ranking.take_turns(turns, settings.rounds))
