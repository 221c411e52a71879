"""Using a host again, for the next of a sweep's scenarios.

Those scenarios begin alike, by making the neighbour. Once one has passed and its own instances are gone, its host is as
that beginning left it, so the next goes on from there. A host that is in any doubt is not used again. A scenario
may also leave the instance that it has made, and then the next takes that in the place of its own first step.
"""

from __future__ import annotations

import dataclasses
from collections import Counter

from outlast.context import looks, naming
from outlast.context.context import Context
from outlast.context.history import PlayedStep
from outlast.judge import words
from outlast.model import events
from outlast.model.facts import Look, Thing
from outlast.model.results import Wear
from outlast.player import stage

# Their names have pids and ports, which change whenever a service starts, so they are only counted.
COUNTED_KINDS = ("process", "listener", "inherited")
MOST_USES = 36  # Whatever builds up out of sight stays small, and so does the history that a replay may need.


class UsedHost:
    """Make it once the phases that the scenarios have in common have been played."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._at_rest = looks.take(context)
        self._files_at_rest = set(context.now.parts.get("files", {}))
        self._phases = list(context.history.phases)
        self._names, self._used = list(context.names), list(context.instances.used)
        self._origins = [(paths, set(paths)) for paths in _paths_with_an_origin(context)]
        self._has_had_a_fault = False
        self._first_boot = context.host.agent.boot_id
        self._uses = 0
        self.making: PlayedStep | None = None  # The last scenario has left an instance, as if this step had made it.

    def tidy(self) -> Wear | None:
        """Destroy the instances of a scenario, and say how worn the host is. None means spent."""
        context = self.context
        self._uses += 1
        is_busy = any(not command.done for command in context.commands.of_steps)
        if context.history.broken or context.faults.in_force() or is_busy or self._uses >= MOST_USES:
            return None
        self._has_had_a_fault |= context.history.trial is not None or context.host.agent.boot_id != self._first_boot
        context.tracer.is_on = False
        if context.history.has_left_the_instance:
            self.making = self._as_one_step()
            return "with an instance"
        own = [name for name in reversed(context.instances.used) if name not in self._used]
        for name in (name for name in own if not self._was_destroyed(name)):
            stage.destroy(context, name)
            context.look_again()
        self._remove_what_glue_has_left()
        now = looks.take(context)
        usual, outline = _outline(self._at_rest), _outline(now)
        doubts = [*now.unread, *now.damage, *(outline - usual), *(usual - outline)]
        doubts += [
            name for name in own if not self._was_destroyed(name) and _is_named_in(now, naming.shown(context, name))
        ]
        if doubts:
            context.log.write(events.Teardown(message=f"the host is not kept, because of {doubts[0]}"))
            return None
        return "used" if self._has_had_a_fault or self._has_other_words(now) else "as new"

    def _remove_what_glue_has_left(self) -> None:
        """It is the user's to remove, and the next scenario's glue is to find the host as this one's did."""
        context = self.context
        left = context.commands.glue.paths.intersection(context.now.parts.get("files", {})) - self._files_at_rest
        for path in left:
            context.host.agent.remove(path, durable=True)
        if left:
            context.look_again()

    def _has_other_words(self, now: Look) -> bool:
        """A neighbour's service goes on with its own files, and a binary file's bytes change with every write."""
        changed = [(thing, now.facts.get(thing)) for thing in self._at_rest.changed_in(now)]
        return any(
            thing.kind not in COUNTED_KINDS and (fact is None or (fact.owner is None and fact.form != "bytes"))
            for thing, fact in changed
        )

    def forget_the_scenario(self) -> None:
        """Leave the context as if only the common phases had been played."""
        context = self.context
        context.history.keep_only(self._phases)
        context.snapshots.keep_only(self._phases)
        context.commands.forget_the_steps()
        context.tracer.begin_anew()
        context.forget_notes_and_faults()
        if self.making:
            return
        context.instances.keep_only(self._names, self._used)
        context.commands.forget_the_ended()
        for paths, at_rest in self._origins:
            paths &= at_rest

    def _as_one_step(self) -> PlayedStep:
        """The trial's verb, with its fault and its recovery."""
        context, trial = self.context, self.context.history.trial
        assert trial
        assert trial.verb_step is not None
        runs = [each for each in context.commands.all if each.invocation.verb == trial.verb]
        context.catch_up()
        return dataclasses.replace(
            context.history.steps[trial.verb_step], after=looks.take(context), commands=runs[-1:]
        )

    def _was_destroyed(self, name: str) -> bool:
        own = [command for command in self.context.commands.all if command.invocation.instance == name]
        last = next((each for each in reversed(own) if each.invocation.verb not in (None, "status")), None)
        return last is not None and last.invocation.verb == "destroy" and last.succeeded


def _is_named_in(look: Look, name: str) -> bool:
    return any(name in words.instances_in(fact.text) for fact in look.facts.values())


def _paths_with_an_origin(context: Context) -> list[set[str]]:
    return [context.checks.made, context.checks.changed, context.commands.glue.paths]


def _outline(look: Look) -> Counter[tuple[object, ...]]:
    """What there is and what runs, whatever is in the files. A tool may keep a folder that it has once needed."""

    def outlined(thing: Thing) -> tuple[object, ...]:
        fact = look.facts[thing]
        if thing.kind in COUNTED_KINDS:
            return thing.kind, fact.owner
        return thing, fact.text if thing.kind == "state" else None

    counts = Counter(outlined(thing) for thing, fact in look.facts.items() if thing.kind != "folder" or fact.owner)
    # A service starts and ends workers of its own, so for an instance it counts only that some process runs.
    return counts - Counter({key: count - 1 for key, count in counts.items() if key[0] == "process" and key[1]})
