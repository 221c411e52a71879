"""What is run between a fault and the repair of its instance, which would otherwise heal the evidence."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from outlast.errors import Inconclusive
from outlast.model.records import Problem
from outlast.player.recorder import Recorder


@dataclass(frozen=True)
class BeforeRepair:
    recorder: Recorder
    asked: Sequence[str] = ()  # These verbs change nothing.
    changing: Sequence[str] = ()  # Among these, `create` stands for another instance, which gets the others too.

    def ask_about_the_instance(self) -> None:
        name = self.recorder.record.instance
        for verb in self.asked:
            self.recorder.note("asked", name, self._on_the_damaged(verb), verb)

    def ask_about_a_neighbour(self, bring_up: Callable[[str], Problem | None]) -> None:
        """A verb is owed an answer only once the neighbour works. One that names no instance has been run already."""
        recorder = self.recorder
        name = next(filter(recorder.case.should_work, recorder.case.neighbours), None)
        if name is None:
            return
        for earlier in (each for each in recorder.record.all_of("asked") if each.verb in self.asked):
            assert earlier.verb
            is_about_all = not recorder.context.tool.profile.names_an_instance(earlier.verb)
            if is_about_all and (earlier.problem is None or earlier.problem.has_hung):
                continue
            problem = recorder.try_out(earlier.verb, name)
            if problem and not problem.has_hung:
                if bring_up(name):
                    return
                problem = recorder.try_out(earlier.verb, name)
            is_listed = is_about_all and recorder.real(name) in recorder.context.commands.all[-1].stdout.text
            recorder.note("for another", name, None if is_listed else problem, earlier.verb)

    def use_another_instance(self) -> None:
        """Each verb is known to work on a new instance, but not after the others. So one that fails gets a new one."""
        verbs = [verb for verb in self.changing if verb not in ("create", "start", "destroy")]
        if "create" not in self.changing:
            return
        name = self.recorder.new_name("o")
        if not self._make(name):
            return
        for number, verb in enumerate(verbs):
            problem = self.recorder.try_out(verb, name)
            if problem and not problem.has_hung and number:
                if self._must("destroy", name) or not self._make(name):
                    return
                problem = self.recorder.try_out(verb, name)
            if self.recorder.note("for another", name, problem, verb):
                break
        self._must("destroy", name)

    def change_the_instance(self) -> None:
        name = self.recorder.record.instance
        for verb in (verb for verb in self.changing if verb != "create"):
            problem = self.recorder.note("early verb", name, self._on_the_damaged(verb), verb)
            if problem and problem.has_hung:
                return

    def _make(self, name: str) -> bool:
        recorder = self.recorder
        if self._must("create", name):
            return False
        recorder.returns.note_start(recorder.real(name))
        return not recorder.note("for another", name, recorder.returns.wait(recorder.real(name)), "create")

    def _must(self, verb: str, name: str) -> Problem | None:
        return self.recorder.note("for another", name, self.recorder.try_out(verb, name), verb)

    def _on_the_damaged(self, verb: str) -> Problem | None:
        """The user's own glue may well fail on half an instance."""
        recorder = self.recorder
        try:
            return recorder.try_out(verb, recorder.record.instance)
        except Inconclusive as error:
            if not recorder.context.commands.all[-1].failed_in_glue:
                raise
            return Problem(recorder.context.redactor.brief(str(error)))
