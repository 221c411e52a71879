"""A signal ends the verb."""

from __future__ import annotations

from outlast.faults.fault import VerbFault, struck
from outlast.faults.points import API, is_its_own_change
from outlast.model.instructions import instruction

FAULTS = (
    VerbFault(
        name="kill",
        asks_every_verb=True,
        words="`{verb}` was killed",
        rank=2,
        marks={"KILL"},
        fits=is_its_own_change,
        steps=lambda verb, point: [struck(verb, point, by="KILL")],
        strikes_again=True,
    ),
    VerbFault(
        name="kill-writer",
        asks_every_verb=True,
        words="`{verb}` was killed together with its daemon, which was writing",
        rank=3,
        marks={"KILL", "in-daemons: true"},
        fits=lambda point: point.in_daemons,
        steps=lambda verb, point: [struck(verb, point, by="KILL")],
        takes_down=True,
        kills_daemons=True,
        strikes_again=True,
    ),
    VerbFault(
        name="kill-reuse-pids",
        words="`{verb}` was killed, and after a reboot other processes had its pids",
        rank=16,
        marks={"KILL", "reboot", "reuse-pids: true"},
        fits=is_its_own_change,
        grain="by_trees",
        can_differ=lambda point: point.follows_a_pid,
        steps=lambda verb, point: [struck(verb, point, by="KILL"), instruction("reboot", reuse_pids=True)],
        takes_down=True,
        restarts=True,
        reuses_pids=True,
    ),
    VerbFault(
        name="ctrl-c",
        words="`{verb}` got Ctrl-C",
        rank=18,
        marks={"INT"},
        fits=is_its_own_change,
        grain="by_trees",
        can_differ=lambda point: not point.dies_of_ctrl_c,
        steps=lambda verb, point: [struck(verb, point, by="INT")],
    ),
    VerbFault(
        name="kill-after",
        words="`{verb}` was killed just after Docker had acted",
        rank=20,
        marks={"KILL", "when: after"},
        fits=lambda point: point.kind == API,
        steps=lambda verb, point: [struck(verb, point, by="KILL", when="after")],
    ),
)
