"""PID 1 of a disposable host. It starts the agent, and then either reaps orphans or becomes systemd."""

from __future__ import annotations

import contextlib
import os

from .. import linux
from ..caller import Caller
from ..server import Server
from ..syscalls import StandIn, Watch
from ..traps import Trap
from ..wire import Wire
from . import (
    account,
    capabilities,
    kernel_guard,
    late,
    machine_files,
    own_kernel,
    pids,
    root,
    shared_kernel,
    systemd,
    systemd_setup,
    uplink,
)
from .account import Account
from .disks import Disks
from .engine import Engine, NoEngine
from .flushes import FlushMonitor
from .operations import MachineOperations, Parts
from .settings import Boot, Settings
from .systemd_operations import SystemdOperations

OUTER_SOCKET = f"{root.ENGINE_LINK}/docker.sock"


def run(wire: Wire, disks: Disks, settings: Settings, boot: Boot, counter: pids.PidCounter) -> None:
    """Call this inside the host's root. It returns when the boot is over."""
    owns_the_kernel = settings.kernel == "own"
    if owns_the_kernel:
        own_kernel.apply_the_hosts_settings()
    else:
        capabilities.withhold()
    if boot.is_first and (settings.makes_base or not settings.base):
        _configure_new_system(settings)
        if settings.may_reboot:
            disks.system.sync()  # A real machine was installed long before the scenario's power cut.
    if settings.systemd and not settings.route_out:
        uplink.create()
    if settings.route_out and not settings.systemd:
        uplink.connect()
    user = Account.find(settings.user) if settings.user else None
    strangers = pids.start_strangers(counter, boot.strangers, user)
    counter.continue_after(max(pids.PIDS_OF_A_BOOT, boot.last_pid, *strangers))
    counter.close()

    flushes = FlushMonitor(disks)
    daemon_traps: list[Trap] | None = [] if settings.watches_daemons else None
    stand_ins = _stand_ins(wire, settings, flushes)
    if settings.systemd:
        units = systemd.SystemdEngine(OUTER_SOCKET, daemon_traps)
        _run_systemd(Parts(wire, disks, units, flushes, boot, user, daemon_traps, stand_ins, owns_the_kernel), units)
    else:

        def give_up(reason: str) -> None:
            wire.send({"fatal": reason})

        engine: Engine | NoEngine
        if settings.no_engine:
            engine = NoEngine(settings.no_engine, give_up)
        else:
            engine = Engine(OUTER_SOCKET, settings.group, stand_ins, daemon_traps, disks.engine.sync, give_up)
        parts = Parts(wire, disks, engine, flushes, boot, user, daemon_traps, stand_ins, owns_the_kernel)
        agent_pid = linux.fork(Server(wire, MachineOperations(parts)).serve)
        while os.wait()[0] != agent_pid:
            pass


def _stand_ins(wire: Wire, settings: Settings, flushes: FlushMonitor) -> dict[str, StandIn]:
    def sync(_: Caller) -> int:
        """The kernel's own would flush every disk of the machine."""
        flushes.sync()
        return kernel_guard.DONE

    guards = {"machine": kernel_guard.stand_ins(), "shared": shared_kernel.stand_ins(wire), "own": {}}
    return {"sync": sync, **guards[settings.kernel]}


def _configure_new_system(settings: Settings) -> None:
    machine_files.replace(settings.route_out)
    if settings.systemd or settings.makes_base:  # A base serves scenarios with and without systemd.
        systemd_setup.configure(OUTER_SOCKET, settings.package_files)
    if settings.user:
        account.create(settings.user, root.HOME)
    else:
        account.move_roots_home(root.HOME)


def _run_systemd(parts: Parts, units: systemd.SystemdEngine) -> None:
    late.arrange(parts.boot.late)
    # This covers every unit and container. The agent starts first, so it is not watched itself.
    watch = Watch([], parts.stand_ins, parts.daemon_traps)

    def be_the_agent() -> None:
        try:
            watch.follow()
        except OSError:
            parts.engine.can_watch = False
        Server(parts.wire, SystemdOperations(parts, units)).serve()

    linux.fork(be_the_agent)
    with contextlib.suppress(OSError):  # The agent notices this too.
        watch.install()
    units.wait_for_leave_to_boot()
    systemd.become_systemd()
