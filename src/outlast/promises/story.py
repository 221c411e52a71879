"""A story that has been played: what its user had, what they ran, and what went wrong."""

from __future__ import annotations

import fnmatch
import functools
from dataclasses import dataclass

from outlast.context import effects, views
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.history import PlayedStep
from outlast.context.vocabulary.commands import ToolCall
from outlast.faults.fault import Fault
from outlast.files.profile import ProfileFile
from outlast.model.facts import Thing, View
from outlast.model.instructions import UPGRADE_STEP
from outlast.model.twins import Twin
from outlast.promises.plot import VERB_STEPS, Plot

NO_FAULT = Fault(name="", words="", rank=0, marks=frozenset())


@dataclass(frozen=True)
class Verb:
    """The story's verb, as it was run."""

    name: str
    call: ToolCall
    step: PlayedStep

    @property
    def command(self) -> Command:
        return self.step.commands[0]

    @property
    def succeeded(self) -> bool:
        """A person who has pressed Ctrl-C knows that the job may be undone, whatever the exit code is."""
        return self.command.done and self.command.succeeded and not self.command.signalled


@dataclass(frozen=True)
class Story:
    context: Context
    plot: Plot
    played: list[PlayedStep]  # There is one for each of the plot's steps.
    twin: Twin | None
    orders: dict[tuple[str, str], Twin]  # A race on one instance has these twins instead, by the order of its verbs.
    waivers: list[str]
    own_verbs: list[str]  # These must work after the fault.
    tries_every_verb: bool  # So must every other verb that works on an instance which the fault has not met.
    patience: float | None  # If this is given, no wait for an instance is longer.

    @property
    def profile(self) -> ProfileFile:
        return self.context.tool.profile.file

    @property
    def fault(self) -> Fault:
        return self.plot.fault or NO_FAULT

    @functools.cached_property
    def verb(self) -> Verb | None:
        if self.plot.verb is None or self.plot.verb_place is None:
            return None
        return Verb(self.plot.verb, ToolCall.model_validate(self.plot.verb_call), self.played[self.plot.verb_place])

    @property
    def name(self) -> str:
        """The instance that the story is about."""
        return self.context.instance(self.verb.call.name if self.verb else None)

    @property
    def before(self) -> View:
        """The host at the end of the set-up."""
        start = self.plot.start
        return self.played[start].before if start < len(self.played) else self.played[-1].after

    @functools.cached_property
    def had(self) -> list[str]:
        """The instances that the user had at the end of the set-up."""
        return [name for name in self.context.names if name not in self.context.history.broken and self._is_there(name)]

    def _is_there(self, name: str) -> bool:
        if self.profile.registry:
            return bool(self.before.owned(name, "entry"))
        if self.profile.containers:
            return bool(self.before.owned(name, "container", "volume"))
        verbs = [
            step.instruction.options.get("verb")
            for step in self.played[: self.plot.start]
            if self.is_for(step, name) and step.commands and step.commands[0].succeeded
        ]
        verbs = [verb for verb in verbs if verb != "status"]
        return bool(verbs) and verbs[-1] != "destroy"

    def is_for(self, step: PlayedStep, name: str) -> bool:
        """Whether the step ran the tool for this instance."""
        return step.instruction.name in VERB_STEPS and name == self.context.instance(
            step.instruction.options.get("name")
        )

    @property
    def neighbours(self) -> list[str]:
        return [name for name in self.had if name != self.name]

    @property
    def rival(self) -> str | None:
        """The instance that another command made while the verb was held."""
        rival = self.verb.step.instruction.options.get("rival") if self.verb else None
        return rival if rival and rival not in (*self.had, self.name) else None

    @property
    def makes_its_instance(self) -> bool:
        return self.verb is not None and self.name not in self.had

    @functools.cached_property
    def has_upgraded(self) -> bool:
        """If so, the new release may rewrite whatever the previous one wrote, which is unlike the twin's files."""
        return any(step.name == UPGRADE_STEP for step in self.plot.steps)

    @property
    def destroys_its_instance(self) -> bool:
        return self.plot.verb == "destroy" and not self.plot.contesting_verb

    @property
    def leaves_it_working(self) -> bool:
        """Whether the instance works once the verb has done its job."""
        if self.plot.verb in ("create", "destroy"):
            return self.plot.verb == "create"
        return self.twin is not None and self.twin.works

    def was_stopped(self, name: str) -> bool:
        """Whether the set-up had stopped the instance. One whose containers have never run is as it should be."""
        containers = self.context.find_containers(name, at=self.before.snapshot) if self.profile.containers else []
        return any(container.state == "exited" for container in containers) and not self.before.running(name)

    @functools.cached_property
    def passing_ids(self) -> set[str]:
        """The pids and container ids that have been seen, which a file may lose with no harm done."""
        return {found for step in self.played for view in (step.before, step.after) for found in view.ids}

    def is_the_verbs_to_change(self, thing: Thing) -> bool:
        """Whether the verb changes this thing even with no fault."""
        if self.verb is None:
            return False
        if not self.plot.strikes_the_verb:
            return self.verb.step.before.text(thing) != self.verb.step.after.text(thing)
        return self.twin is not None and self.shape_of(thing) in self._touched

    @functools.cached_property
    def _touched(self) -> set[Thing]:
        return set(self.twin.touched if self.twin else ())

    @functools.cached_property
    def steady_words(self) -> set[str]:
        return set(self.twin.steady_words if self.twin else ())

    def shape_of(self, thing: Thing) -> Thing:
        return effects.shape_of(effects.redacted(thing, self.context.redactor), self.steady_words)

    def shown(self, text: str) -> str:
        """A name or a path, as findings show it."""
        return views.general(self.context, text)

    def has_verb(self, name: str) -> bool:
        """Whether the tool itself has this verb, and not a stand-in."""
        return name in self.profile.verbs and not self.profile.verbs[name].stand_in

    def waives(self, promise_id: str, subject: str | None = None) -> bool:
        if promise_id in self.waivers:
            return True
        place = f"{promise_id}/{subject}"
        return subject is not None and any(place == each or fnmatch.fnmatchcase(place, each) for each in self.waivers)
