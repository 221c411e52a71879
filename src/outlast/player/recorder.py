"""Doing things on a host, and adding each to a record."""

from __future__ import annotations

import dataclasses

from outlast.context import actions, data, looks, naming
from outlast.context.checks import HANG_S
from outlast.context.context import Context
from outlast.context.vocabulary.commands import ToolCall
from outlast.errors import Failed
from outlast.files.profile import MAIN_VERBS, OTHER_VERB_LIMIT_S
from outlast.judge.case import Case
from outlast.model.facts import Stage
from outlast.model.records import Action, Baseline, Problem, Record, Role
from outlast.player.returns import Returns
from outlast.probes.truth import answer_of

READING_S = 3.0  # An instance that works may need a moment more until it answers for its data.
READ_EVERY_S = 0.7


class Recorder:
    """Its methods take the names that the record has, such as NAMEb."""

    def __init__(self, context: Context, record: Record, baseline: Baseline, patience: float | None) -> None:
        self.context = context
        self.record = record
        self.baseline = baseline
        self.returns = Returns(context, record, patience)
        self.stage: Stage = "recovery"

    @property
    def case(self) -> Case:
        return Case(self.record, self.baseline)

    def real(self, name: str) -> str:
        return next(each for each in self.context.names if naming.shown(self.context, each) == name)

    def look(self, after: str | None, stage: Stage | None = None) -> None:
        self.context.catch_up()
        self.record.looks.append(looks.take(self.context, stage or self.stage, after))

    def note(self, role: Role, name: str, problem: Problem | None, verb: str | None = None) -> Problem | None:
        self.record.actions.append(Action(role, name, verb, problem))
        return problem

    def run(self, role: Role, verb: str, name: str, **options: object) -> Problem | None:
        """Run a verb as a person would, and look at the host afterwards."""
        call = ToolCall.model_validate({"verb": verb, "name": self.real(name), **options})
        action = self._attempt(role, call)
        self.record.actions.append(action)
        self.look(verb)
        return action.problem

    def try_out(self, verb: str, name: str) -> Problem | None:
        """Like `run`, but the record gets no action. Any verb but the main ones may be one that never returns."""
        is_limited = verb in MAIN_VERBS or self.context.tool.verb(verb).given("timeout")
        limit = {} if is_limited else {"timeout": OTHER_VERB_LIMIT_S}
        action = self._attempt("other verb", ToolCall.model_validate({"verb": verb, "name": self.real(name), **limit}))
        self.look(verb)
        return action.problem

    def ask_status(self, role: Role | None, name: str) -> None:
        """Without a role, it is only the tool's next command, in which that may put things right."""
        if "status" not in self.record.terms.verbs:
            return
        call = ToolCall(verb="status", name=self.real(name), exit="any", within=HANG_S)
        if not self.context.checks.has_hung(call.tool_invocation(self.context)):
            action = self._attempt(role or "healthy status", call)
            self.record.actions += [action] if role else []
        self.look("status")

    def read_back(self, name: str) -> None:
        context, real = self.context, self.real(name)
        reasons: list[str | None] = []

        def is_over() -> bool:
            reasons.append(data.why_not_read_back(context, real))
            return reasons[-1] is None or context.checks.has_met_a_hang

        context.wait_for(is_over, READING_S, READ_EVERY_S)
        error = Failed(reasons[-1], observed=context.commands.all[-1].tail()) if reasons[-1] else None
        self.note("read", name, actions.problem_of(context, error, context.checks.has_met_a_hang) if error else None)
        if not error and self.record.puts_data and name == self.record.instance:
            why_gone = data.why_an_older_value_is_gone(context, real)
            self.note("read older", name, Problem(why_gone) if why_gone else None)

    def new_name(self, letter: str) -> str:
        """The name of a further instance, which is destroyed in the end."""
        context = self.context
        return naming.shown(context, context.instance(self.real(self.record.instance) + letter, used=True))

    def _attempt(self, role: Role, call: ToolCall) -> Action:
        context, name = self.context, self.context.instance(call.name)
        command = context.finish(context.start(call.adjust(context, call.tool_invocation(context))))
        context.look_again()
        error = None
        try:
            call.judge_and_note(context, command)
        except Failed as raised:
            error = raised
        action = actions.of_command(context, role, name, command, error)
        is_an_answer = role in ("first status", "healthy status")
        return dataclasses.replace(action, answer=answer_of(context, name, command)) if is_an_answer else action
