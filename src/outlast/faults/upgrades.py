"""The tool is replaced by its next release, which has to take over what the previous one has made."""

from __future__ import annotations

from outlast.faults.fault import HostFault, VerbFault, run
from outlast.faults.points import START
from outlast.model.instructions import UPGRADE_STEP, instruction

FAULTS = (
    VerbFault(
        name="upgrade",
        words="The tool was upgraded before `{verb}`",
        rank=2,
        marks={UPGRADE_STEP},
        fits=lambda point: point.kind == START,
        steps=lambda verb, _: [instruction(UPGRADE_STEP), run(verb, exit="any")],
        verb_must_succeed=True,
    ),
    HostFault(
        name="upgrade-reboot",
        words="The tool was upgraded, and the host was rebooted",
        rank=7,
        marks={UPGRADE_STEP, "reboot"},
        fits=lambda instance: instance.has_a_previous_release,
        steps=lambda _: [instruction(UPGRADE_STEP), instruction("reboot")],
        takes_down=True,
        restarts=True,
    ),
)
