"""The disk that holds the tool's state is full for a while."""

from __future__ import annotations

from outlast.faults.fault import FAULT_ID, HostFault, Instance, VerbFault, struck
from outlast.faults.points import Point, is_in_a_file
from outlast.model.instructions import VERB_ID, Instruction, instruction
from outlast.model.traces import VOLUMES

BLOCK = 4096
TAKES_NO_ROOM = ("unlink", "rmdir", "chmod", "msync")


def _takes_room(point: Point) -> bool:
    """Volumes are on Docker's own disk, which this fault leaves alone."""
    return is_in_a_file(point) and point.kind not in TAKES_NO_ROOM and not point.pattern.startswith(VOLUMES)


def _cut_a_write_short(verb: str, point: Point) -> list[Instruction]:
    """Linux writes in pieces whose size is a power of two, each whole or not at all. So that much room is left."""
    room = 1 << ((point.size - 1).bit_length() - 1)
    return [struck(verb, point, by="fill-disk", leave=f"{room >> 10}k"), instruction("lift", fault=VERB_ID)]


def _restart_while_full(instance: Instance, restart: str) -> list[Instruction]:
    """The person tries to carry on, then makes room and restarts again."""
    verbs = [verb for verb in ("status", "start") if verb in instance.profile.file.verbs]
    return [
        instruction("fill-disk", id=FAULT_ID),
        instruction(restart),
        *(instruction("tool", verb=verb, exit="any") for verb in verbs),
        instruction("lift", fault=FAULT_ID),
        instruction(restart),
    ]


FAULTS = (
    VerbFault(
        name="disk-full",
        words="The disk filled up during `{verb}`",
        rank=10,
        marks={"fill-disk"},
        fits=_takes_room,
        strikes_again=True,
        steps=lambda verb, point: [struck(verb, point, by="fill-disk"), instruction("lift", fault=VERB_ID)],
        takes_down=True,
    ),
    VerbFault(
        name="short-write",
        words="A write of `{verb}` was cut short by a full disk",
        rank=5,
        marks={"fill-disk", "leave"},
        fits=lambda point: _takes_room(point) and point.size > BLOCK,
        strikes_again=True,
        steps=_cut_a_write_short,
        takes_down=True,
    ),
    HostFault(
        name="full-disk-reboot",
        words="The host booted on a full disk",
        rank=27,
        marks={"fill-disk", "reboot"},
        steps=lambda instance: _restart_while_full(instance, "reboot"),
        takes_down=True,
        restarts=True,
    ),
    HostFault(
        name="full-disk-engine",
        words="Docker was restarted on a full disk",
        rank=29,
        marks={"fill-disk", "restart-engine"},
        fits=lambda instance: instance.profile.file.containers is not None,
        steps=lambda instance: _restart_while_full(instance, "restart-engine"),
        takes_down=True,
        restarts=True,
    ),
)
