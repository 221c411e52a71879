"""The host boots again between two verbs."""

from __future__ import annotations

import dataclasses
import functools

from outlast.faults.fault import HostFault, Instance
from outlast.faults.points import END, Point
from outlast.model.instructions import Instruction, instruction

_boot = functools.partial(HostFault, takes_down=True, restarts=True)


def cut_in_a_boot(point: Point, lose: str, is_the_first: bool = False) -> list[Instruction]:
    """All that a boot runs counts as a daemon, so the point need not say so."""
    how = {} if lose == "data" else {"lose": lose}
    first = is_the_first or None
    if point.kind == END:
        return [instruction("reboot", first=first, trace=True), instruction("power-cut", **how)]
    return [instruction("reboot", first=first, cut_at=dataclasses.replace(point, in_daemons=False).as_written, **how)]


def _has_systemd(instance: Instance) -> bool:
    return "systemd" in instance.profile.needs


FAULTS = (
    _boot(
        name="reboot",
        asks_every_verb=True,
        words="The host was rebooted",
        rank=1,
        marks={"reboot"},
        steps=lambda _: [instruction("reboot")],
        recovery_words="after a reboot",
        is_clean=True,
        is_a_plain_boot=True,
    ),
    _boot(
        name="reuse-pids",
        words="The host stopped uncleanly, and afterwards other processes had the tool's pids",
        rank=5,
        marks={"power-cut", "lose: nothing", "reuse-pids: true"},
        steps=lambda _: [instruction("power-cut", lose="nothing", reuse_pids=True)],
        reuses_pids=True,
    ),
    _boot(
        name="late-network",
        words="The network came up late in a boot",
        rank=7,
        marks={"reboot", "late: network"},
        fits=_has_systemd,
        steps=lambda _: [instruction("reboot", late="network")],
    ),
    _boot(
        name="change-address",
        words="The host got another address, and was rebooted",
        rank=9,
        marks={"change-address", "reboot"},
        fits=_has_systemd,
        steps=lambda _: [instruction("change-address"), instruction("reboot")],
    ),
    _boot(
        name="late-engine",
        words="Docker came up late in a boot",
        rank=13,
        marks={"reboot", "late: engine"},
        fits=lambda instance: _has_systemd(instance) and instance.profile.file.containers is not None,
        steps=lambda _: [instruction("reboot", late="engine")],
    ),
    _boot(
        name="keep-tmp",
        words="The host stopped uncleanly, and kept /tmp",
        rank=15,
        marks={"power-cut", "lose: nothing", "keep: /tmp"},
        steps=lambda _: [instruction("power-cut", lose="nothing", keep="/tmp")],
    ),
    _boot(
        name="unclean-stop",
        asks_every_verb=True,
        words="The host stopped uncleanly",
        rank=23,
        marks={"power-cut", "lose: nothing"},
        steps=lambda _: [instruction("power-cut", lose="nothing")],
        recovery_words="after a crash",
        cuts_a_boot="nothing",
        is_a_plain_boot=True,
    ),
    _boot(
        name="reboot-reuse-pids",
        words="The host was rebooted, and afterwards other processes had the tool's pids",
        rank=25,
        marks={"reboot", "reuse-pids: true"},
        steps=lambda _: [instruction("reboot", reuse_pids=True)],
        reuses_pids=True,
    ),
)
