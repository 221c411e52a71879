"""A record: all that one trial showed, as plain data. A baseline is the records of the tool with no fault."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Literal

from outlast.model.facts import NAME, Look, Stage
from outlast.model.trials import Trial

Role = Literal[
    "verb",  # This is the trial's own verb.
    "rival",  # This ran while that was held.
    "healthy status",
    "first status",  # This is the first command after the fault.
    "start",
    "rerun",
    "way out",  # This is the `destroy` before a `create` is run again, or the other way round.
    "works at once",  # The instance was waited for straight after a verb that exited 0.
    "works",
    "stays up",
    "read",  # This is `data.get`, for the last value.
    "read older",  # After the verb `put`, it is asked for every value.
    "asked",  # This verb changes nothing, and was run on the instance straight after the fault.
    "for another",  # This was run for another instance, before this one was repaired or while its verb was held.
    "early verb",  # This was run on the instance before it was repaired.
    "daemon",  # A daemon that a boot starts had died, and was started again.
    "other verb",
    "destroy",
    "new instance",
]


@dataclass(frozen=True)
class Problem:
    """Why a command or a wait did not go well, in redacted words."""

    message: str
    expected: str | None = None
    observed: str | None = None
    has_hung: bool = False
    is_in_doubt: bool = False  # The instance was not given its full time, or was down when it was to be asked.
    ending: str = ""  # For a command, this says how it ended, as "exited 1" does.

    def led_by(self, claim: str) -> Problem:
        return dataclasses.replace(self, message=f"{claim}: {self.message}")


@dataclass(frozen=True)
class Answer:
    """What a command printed, redacted."""

    code: int | None
    text: str
    # These are its lines that have what the profile's `works` asks of `status`. It is None if that asks for no text.
    claims: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Action:
    """A command that was run for an instance, or a wait for one."""

    role: Role
    instance: str
    verb: str | None = None
    problem: Problem | None = None
    answer: Answer | None = None  # Only `status` has one.
    has_printed: bool = False  # The tool itself, and no glue, has printed something.


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What the profile says of the tool."""

    has_registry: bool = False
    has_containers: bool = False
    has_data: bool = False
    put_verb: str | None = None  # `data.put` is a verb by this name.
    autostart: bool = False
    runs_at_boot: bool = False  # The tool may then have changed something before the first look after a boot.
    verbs: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()

    def has_own(self, verb: str) -> bool:
        return verb in self.verbs and verb not in self.stand_ins


@dataclass(frozen=True)
class Given:
    """An argument or a variable's value that the set-up gave the instance, beyond the profile's own."""

    shown: str
    tokens: tuple[str, ...]


@dataclass(kw_only=True)
class Record:
    """The player adds to `looks` and `actions` as the trial goes on."""

    trial: Trial
    terms: Terms
    promises: tuple[str, ...] | None = None  # These are asked for. By default, all are.
    waivers: tuple[str, ...] = ()  # Each is a promise's id, or `id/subject`.
    instance: str = NAME  # The trial is about this one.
    had: tuple[str, ...] = ()  # The user had these instances at the end of the set-up.
    stopped: tuple[str, ...] = ()  # The set-up had stopped these.
    has_only_older_neighbours: bool = False  # There are other instances, and all were made before this one.
    given: tuple[Given, ...] = ()
    is_run_twice: bool = False  # A later step has run the verb again, for the same instance.
    was_struck_late: bool = False  # The verb had returned when the fault at one of its daemon's calls came.
    tries_other_verbs: bool = False  # After the recovery, more verbs were to be run on the instance.
    tries_verbs_first: bool = False  # Before the repair, verbs that change the instance were to be run on it.
    looks: list[Look] = field(default_factory=list)  # The first is from before this instance was ever named.
    actions: list[Action] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)  # This is the verb's trace, as reports show it.

    def looks_at(self, *stages: Stage) -> list[Look]:
        return [look for look in self.looks if look.stage in stages]

    def all_of(self, role: Role, instance: str | None = None) -> list[Action]:
        return [each for each in self.actions if each.role == role and instance in (None, each.instance)]

    def last(self, role: Role, instance: str | None = None) -> Action | None:
        return next(reversed(self.all_of(role, instance)), None)

    def problem_of(self, role: Role, instance: str | None = None) -> Problem | None:
        """What went wrong the last time."""
        action = self.last(role, instance)
        return action.problem if action else None

    def went_well(self, role: Role, instance: str | None = None) -> bool:
        """Whether it was done, and went well the last time."""
        action = self.last(role, instance)
        return action is not None and action.problem is None

    @property
    def puts_data(self) -> bool:
        return self.trial.verb is not None and self.trial.verb == self.terms.put_verb

    @property
    def was_destroyed_early(self) -> bool:
        return any(each.verb == "destroy" and not each.problem for each in self.all_of("early verb"))

    @property
    def owes_a_return(self) -> bool:
        return "recovers" not in self.waivers

    @property
    def before(self) -> Look:
        """The host at the end of the set-up."""
        return self.looks_at("set-up")[-1]

    @property
    def end(self) -> Look:
        """The host at the end of the recovery, before anything more was tried on the instance."""
        return self.looks_at("set-up", "verb", "fault", "recovery", "pause")[-1]


# One host's records of a verb, and perhaps of a second verb after it.
Run = list[Record]


@dataclass
class Baseline:
    """Each part is played only if a trial needs it. Two runs of a thing show which of its tokens are noise."""

    verb: list[Run] = field(default_factory=list)  # The verb was run, and then run again.
    orders: dict[tuple[str, str], list[Run]] = field(default_factory=dict)  # Two verbs were run in this order.
    restart: Record | None = None  # After the verb, the host was rebooted cleanly and the instances were brought back.
