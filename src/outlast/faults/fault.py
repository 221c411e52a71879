"""What a fault is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass

from outlast.faults.points import Grain, Point
from outlast.files.profile import Profile
from outlast.model.instructions import CLOCK_STEP, VERB_ID, Instruction, instruction
from outlast.model.trials import FaultTraits

FAULT_ID = "fault"  # This is the id of the step that sets a trap.
HARMLESS_STEPS = (
    "tool",
    "record",
    "run",
    "shell",
    "put-data",
    "write-file",
    "mount",
    "start-container",
    "wait",
    "lift",
)
# These options tell one fault from another that has the same step.
TELLING_OPTIONS = (
    "lose",
    "when",
    "action",
    "stdout",
    "late",
    "keep",
    "reuse-pids",
    "rival-verb",
    "in-daemons",
    "same-instance",
)


@dataclass(frozen=True, kw_only=True)
class Fault(FaultTraits):
    words: str  # This says in a sentence what is done. A verb's name goes in the place of {verb}.
    rank: int  # A sweep tries the lowest first, because those have found the most.
    marks: Set[str]  # Steps that have all of these make this fault; see `marks_of`.
    reuses_pids: bool = False
    asks_every_verb: bool = False  # A sweep runs each verb that changes nothing with it.
    cuts_a_boot: str | None = None  # It is also tried in what a boot runs, as a power cut that loses this.


@dataclass(frozen=True, kw_only=True)
class VerbFault(Fault):
    fits: Callable[[Point], bool]
    steps: Callable[[str, Point], list[Instruction]]  # It is given the verb.
    grain: Grain = "fine"
    can_differ: Callable[[Point], bool] = lambda _: True  # Where it cannot, it would only repeat another scenario.
    strikes_again: bool = False  # It is also tried where a verb goes another way, as after an upgrade or a reboot.
    rival: str | None = None  # This verb runs while the first is held.


@dataclass(frozen=True, kw_only=True)
class RivalFault(Fault):
    """It is tried with each verb that changes something as the rival, at the few points that are worth a hold."""

    steps: Callable[[str, Point, str], list[Instruction]]  # It is given the verb, and then the rival.


@dataclass(frozen=True, kw_only=True)
class EarlyVerbsFault(Fault):
    """It is another fault, at a point or two of each verb, and then other verbs before the repair."""

    first_faults: tuple[str, ...]  # That is the first of these which fits the verb.
    only_destroys: bool = False


@dataclass(frozen=True)
class Instance:
    """What a new instance is made of."""

    profile: Profile
    containers: list[str]  # These are patterns for its running containers, in the order in which they started.
    has_processes: bool
    has_a_previous_release: bool = False
    has_a_clock: bool = False  # Its host offers `clock`.


@dataclass(frozen=True, kw_only=True)
class HostFault(Fault):
    fits: Callable[[Instance], bool] = lambda _: True
    steps: Callable[[Instance], list[Instruction]]
    # The verbs with which a person recovers from it are swept too. Each is named with these words after it.
    recovery_words: str | None = None
    is_a_plain_boot: bool = False  # What fails after it would fail after any other boot too.

    @property
    def reboots(self) -> bool:
        return bool({"reboot", "power-cut"} & self.marks)


def does_harm(step: Instruction) -> bool:
    return step.name not in HARMLESS_STEPS or "interrupt" in step.options


def marks_of(steps: Iterable[Instruction]) -> set[str]:
    """A mark is a step's name, the `by` of an interrupt, or a telling option such as `lose: everything`."""
    marks = set()
    for step in steps:
        options = step.options.get("interrupt", step.options)
        by = options.get("by", step.name) if "interrupt" in step.options else step.name
        marks.add("power-cut" if "cut-at" in options else str(by).removeprefix("SIG"))
        marks |= {"leave"} & options.keys()
        if step.name == CLOCK_STEP and str(options["by"]).startswith("-"):
            marks.add("backwards")
        for key in TELLING_OPTIONS:
            values = options.get(key, [])
            marks |= {f"{key}: {value}".lower() for value in (values if isinstance(values, list) else [values])}
    return marks


def run(verb: str, **options: object) -> Instruction:
    """The step that runs the scenario's verb."""
    return instruction("tool", id=VERB_ID, verb=verb, **options)


def struck(verb: str, point: Point, **interrupt: object) -> Instruction:
    return run(verb, interrupt={**interrupt, **point.as_written})


def under(trap: Instruction, verb: str, **options: object) -> list[Instruction]:
    """Run the verb while a trap with the id FAULT_ID is set."""
    return [trap, run(verb, exit="any", **options), instruction("lift", fault=FAULT_ID)]
