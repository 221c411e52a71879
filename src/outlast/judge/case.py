"""A case: a record and its baseline, with what follows from them for every promise."""

from __future__ import annotations

import functools
import itertools
from collections import deque
from collections.abc import Sequence
from typing import ClassVar

from outlast.judge import effects
from outlast.judge.content import Comparison
from outlast.judge.files import Files
from outlast.model.facts import DOCKER_KINDS, Look, Thing
from outlast.model.records import Baseline, Problem, Record, Run


class Usually:
    """What a verb, and then a second, does with no fault."""

    _latest: ClassVar[deque[Usually]] = deque(maxlen=32)

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Usually:
        """Many records are judged by one baseline, which never changes, so this is worked out once."""
        found = next((each for each in cls._latest if each.runs is runs), None)
        if found is None:
            cls._latest.append(found := cls(runs))
        return found

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        changed = [
            [thing for record in run for thing in effects.changed_things(record.before, record.end)] for run in runs
        ]
        self.steady_words = set.intersection(*map(effects.words_in_names, changed))  # Any other in a name is noise.
        self.touched = {effects.shape_of(thing, self.steady_words) for things in changed for thing in things}

    @functools.cached_property
    def once(self) -> dict[Thing, effects.Usual]:
        return self._usual(0)

    @functools.cached_property
    def twice(self) -> dict[Thing, effects.Usual]:
        return self._usual(-1)

    def _usual(self, last: int) -> dict[Thing, effects.Usual]:
        looks = [look for run in self.runs for record in run for look in record.looks]
        ids = {token for look in looks for token in look.ids | look.command_pids}
        return effects.usual(
            [effects.between(run[0].before, run[last].end, self.steady_words) for run in self.runs], ids
        )

    @functools.cached_property
    def comparisons(self) -> list[Comparison]:
        """One for each number of verbs is enough, since `excuses` tells noise by itself."""
        return [Comparison(self.runs[0][0].before, record.end) for record in self.runs[0]]

    def works_after(self, verbs: int) -> bool:
        return all(run[:verbs][-1].went_well("works") for run in self.runs)

    @property
    def loses_the_data(self) -> bool:
        return any(run[0].problem_of("read") for run in self.runs)

    @property
    def works_twice(self) -> bool:
        return all(len(run) > 1 and run[1].went_well("verb") for run in self.runs)


class Case:
    """It is of the record as that is now. Make another once the record has grown."""

    def __init__(self, record: Record, baseline: Baseline) -> None:
        self.record = record
        self.baseline = baseline
        self.trial, self.terms, self.fault = record.trial, record.terms, record.trial.fault
        self.name = record.instance
        self.before, self.end = record.before, record.end
        self.done = next(iter(record.looks_at("verb")), None)  # This is the host as the verb left it.
        self.after_the_fault = record.looks_at("fault", "recovery", "pause")

    @functools.cached_property
    def usually(self) -> Usually | None:
        return Usually.of(self.baseline.verb) if self.baseline.verb else None

    # Instances.

    @property
    def neighbours(self) -> list[str]:
        return [name for name in self.record.had if name != self.name]

    @property
    def rival(self) -> str | None:
        """The instance that another command made while the verb was held."""
        action = self.record.last("rival")
        return action.instance if action and action.instance not in (*self.record.had, self.name) else None

    @property
    def makes_its_instance(self) -> bool:
        return self.trial.verb is not None and self.name not in self.record.had

    def why_down(self, name: str) -> Problem | None:
        """Why an instance that should work does not."""
        return self.record.problem_of("works", name) if self.should_work(name) else None

    def is_up(self, name: str) -> bool:
        return self.record.went_well("works", name)

    def should_work(self, name: str) -> bool:
        is_up_in_the_set_up = name in self.record.had and name not in self.record.stopped
        if self.has_docker_harmed(name) or (self.fault.takes_down and self._is_let_off(name)):
            return False
        if self.trial.verb is None or name != self.name:
            return is_up_in_the_set_up and self._is_owed_a_return
        if self.trial.rival_verb or not self.leaves_it_working or self.record.was_destroyed_early:
            return False
        if self.fault.reports_false_success and self.has_verb_finished:
            return is_up_in_the_set_up
        return self.is_job_due or (name in self.record.had and not self.record.problem_of("rerun"))

    def _is_let_off(self, name: str) -> bool:
        """A tool whose `recovers` is waived owes no return, but `start` must still bring up what a verb has made."""
        is_the_verbs_own = self.trial.verb is not None and name == self.name
        has_a_way_back = self.terms.autostart or "start" in self.terms.verbs or not self.has_verb_finished
        return not self.record.owes_a_return and not (is_the_verbs_own and has_a_way_back)

    @property
    def _is_owed_a_return(self) -> bool:
        """`autostart` is a promise about boots and the like. After any other stop, only `start` owes a return."""
        has_its_daemon_back = self.terms.autostart and self.record.went_well("daemon")
        return self.fault.restarts or not self.fault.takes_down or "start" in self.terms.verbs or has_its_daemon_back

    # The verb.

    @property
    def has_verb_finished(self) -> bool:
        return self.record.went_well("verb")

    @property
    def is_job_due(self) -> bool:
        """Whether the verb has said that it is done, at once or when it was run again."""
        return self.has_verb_finished or self.record.went_well("rerun")

    @property
    def leaves_it_working(self) -> bool:
        """Whether the instance works once the verb has done its job."""
        if self.trial.verb in ("create", "destroy"):
            return self.trial.verb == "create"
        return self.usually is not None and self.usually.works_after(1)

    def is_the_verbs_to_change(self, thing: Thing) -> bool:
        """Whether the verb changes this thing even with no fault."""
        if self.done is not None and not self.trial.strikes_the_verb:
            return self.before.text(thing) != self.done.text(thing)
        return self.usually is not None and effects.shape_of(thing, self.usually.steady_words) in self.usually.touched

    # Docker.

    @functools.cached_property
    def undone_by_docker(self) -> set[Thing]:
        """The objects that Docker itself has lost or brought back, because it had not synced its own work."""
        if self.done is None or not self.has_verb_finished or not self.fault.undoes_docker:
            return set()
        done, first = self.done, self.after_the_fault[0]
        undone = {
            thing
            for thing in done.changed_in(first)
            if thing.kind in (*DOCKER_KINDS, "limits", "setting")
            and (thing not in done.facts or self.before.text(thing) != done.text(thing))
        }
        never_started = [thing for thing in first.of("state") if first.facts[thing].shown == "created"]
        return undone | {thing for thing in never_started if done.text(thing) != first.text(thing)}

    def is_dockers_doing(self, thing: Thing) -> bool:
        """What is in a container or a volume goes with it."""
        holders = {
            "volume file": Thing("volume", thing.within),
            "setting": Thing("container", thing.within),
            "limits": Thing("container", thing.name),
            "state": Thing("container", thing.name),
        }
        return thing in self.undone_by_docker or holders.get(thing.kind) in self.undone_by_docker

    def has_docker_harmed(self, name: str) -> bool:
        return name == self.name and bool(self.undone_by_docker)

    # Comparisons.

    @functools.cached_property
    def earlier_ids(self) -> set[str]:
        return {token for look in self.record.looks_at("set-up", "verb") for token in look.ids}

    @functools.cached_property
    def pauses(self) -> list[Comparison]:
        pairs = itertools.pairwise(self.after_the_fault)
        return [Comparison(first, second) for first, second in pairs if second.stage == "pause"]

    @functools.cached_property
    def files_of_the_set_up(self) -> Files:
        """For the files that the user had before the verb."""
        is_struck = self.trial.strikes_the_verb
        with_no_fault = self.usually.comparisons if self.usually and is_struck else []
        for runs in self.baseline.orders.values():
            with_no_fault = [*with_no_fault, *Usually.of(runs).comparisons]
        is_unknown = is_struck and not with_no_fault and not self.trial.rival_verb
        return self._files(self.before, None, with_no_fault, is_unknown)

    @functools.cached_property
    def files_of_a_neighbour(self) -> Files:
        """No verb is meant to change these."""
        return self._files(self.before, None, [], is_verb_unknown=False)

    @functools.cached_property
    def files_of_the_verb(self) -> Files:
        """For the files as the verb left them."""
        assert self.done
        return self._files(self.done, self.before, [], is_verb_unknown=False)

    def _files(
        self, then: Look, before_the_verb: Look | None, with_no_fault: list[Comparison], is_verb_unknown: bool
    ) -> Files:
        comparison = Comparison(then, self.end, self.earlier_ids)
        instances = {*self.record.had, self.name, *filter(None, [self.rival])}
        return Files(
            comparison=comparison,
            between=self.after_the_fault,
            before_the_verb=before_the_verb,
            with_no_fault=with_no_fault,
            is_verb_unknown=is_verb_unknown,
            pauses=self.pauses,
            has_restarted=self.fault.restarts or self.fault.takes_down or bool(self.record.all_of("start")),
            has_booted=self.fault.restarts,
            is_clean=self.fault.is_clean,
            clean_restart=comparison if self.fault.is_clean else self._clean_restart,
            is_anything_down=not all(map(self.is_up, self.record.had)),
            has_upgraded=self.trial.has_upgraded,
            instances=instances - {self.name} if self.trial.destroys_its_instance else instances,
        )

    @functools.cached_property
    def _clean_restart(self) -> Comparison | None:
        restart = self.baseline.restart
        if restart is None:
            return None
        return Comparison(restart.looks_at("set-up", "verb")[-1], restart.end)

    @property
    def has_lost_an_entry(self) -> bool:
        due = [name for name in (*self.record.had, self.name) if self.should_work(name)]
        is_missing = not all(self.end.owned(name, "entry") for name in due)
        return self.terms.has_registry and (bool(self.end.damage) or is_missing)
