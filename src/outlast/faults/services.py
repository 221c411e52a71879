"""Something that the instance lives on is stopped between two verbs, while the host stays up."""

from __future__ import annotations

from outlast.faults.fault import HostFault, Instance
from outlast.model.instructions import Instruction, instruction


def _start_in_reverse(instance: Instance) -> list[Instruction]:
    starts = [instruction("start-container", matching=name) for name in reversed(instance.containers)]
    return [instruction("stop-container"), *starts]


FAULTS = (
    HostFault(
        name="logout",
        words="The person logged out",
        rank=3,
        marks={"logout"},
        fits=lambda instance: bool(instance.profile.file.user and instance.profile.file.autostart),
        steps=lambda _: [instruction("logout")],
        takes_down=True,
        restarts=True,
    ),
    HostFault(
        name="engine-restart",
        asks_every_verb=True,
        words="Docker was restarted",
        rank=11,
        marks={"restart-engine"},
        fits=lambda instance: instance.profile.file.containers is not None,
        steps=lambda _: [instruction("restart-engine")],
        takes_down=True,
        restarts=True,
    ),
    HostFault(
        name="stop-container",
        words="The containers were stopped",
        rank=12,
        marks={"stop-container"},
        fits=lambda instance: bool(instance.containers) and "start" in instance.profile.verbs,
        steps=lambda _: [instruction("stop-container", grace=1)],
        takes_down=True,
    ),
    HostFault(
        name="kill-container",
        asks_every_verb=True,
        words="A container was killed",
        rank=17,
        marks={"kill-container"},
        fits=lambda instance: bool(instance.containers),
        steps=lambda instance: [instruction("kill-container", matching=instance.containers[0])],
        recovery_words="after a killed container",
        takes_down=True,
    ),
    HostFault(
        name="kill-daemon",
        asks_every_verb=True,
        words="The tool's processes were killed",
        rank=19,
        marks={"stop-instance"},
        fits=lambda instance: instance.has_processes,
        steps=lambda _: [instruction("stop-instance", processes=True)],
        recovery_words="after a killed service",
        kills_daemons=True,
        takes_down=True,
    ),
    HostFault(
        name="other-order",
        words="The containers started in another order",
        rank=21,
        marks={"stop-container", "start-container"},
        fits=lambda instance: len(set(instance.containers)) > 1,
        steps=_start_in_reverse,
        takes_down=True,
    ),
)
