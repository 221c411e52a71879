"""The probes `promise` and `promises`."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from outlast.context.context import Context
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Inconclusive, NotApplicable, unknown
from outlast.files.scope import Scope
from outlast.files.types import Duration, Many, Names, Text, Word, at
from outlast.model import events
from outlast.model.twins import Twin
from outlast.promises import catalogue, states
from outlast.promises.judging import Judged, judge
from outlast.promises.plot import Plot
from outlast.promises.promise import Promise
from outlast.promises.story import Story


class NotKept(Inconclusive):
    """Some promises are broken or in question. The player makes a problem of each, with a verdict of its own."""

    def __init__(self, found: list[Judged]) -> None:
        super().__init__(found[0].message)
        self.found = found


def _check_id(promise_id: str) -> str:
    if promise_id not in catalogue.BY_ID:
        raise ValueError(unknown("promise", promise_id, catalogue.BY_ID))
    return promise_id


class PromisesOptions(SinceOptions):
    since: Word | None = Field(
        None, description="Judge the steps after that phase. By default, this phase's are judged."
    )
    waive: Many[Annotated[Text, AfterValidator(catalogue.check_waiver)]] = Field(
        [], description="What is not owed here, beyond the profile's `sweep.waive`: a promise's id, or `id/subject`."
    )
    then: Names[Word] = Field([], description="Verbs that must work on the instance afterwards, in this order.")
    every_verb: bool = Field(False, description="So must each other verb of the profile that works on a new instance.")
    within: Duration | None = Field(None, description="The longest wait for an instance to work. See `start-limit`.")

    @model_validator(mode="after")
    def _check_no_waiting(self) -> Self:
        if given := self.given("eventually", "stays"):
            raise at(given[0], "a promise does its own waiting; `within` shortens that")
        return self

    @property
    def asked(self) -> list[Promise]:
        return [promise for promise in catalogue.ALL if promise.id not in self.waive]

    def labels(self) -> list[str]:
        return [promise.id for promise in self.asked]

    def needs_twin(self, plot: Plot) -> bool:
        if plot.contesting_verb:
            return False
        if plot.verb in ("create", "destroy"):
            return any(promise.always_uses_twin for promise in self.asked)
        return plot.verb is not None and any(promise.uses_twin for promise in self.asked)

    def orders(self, plot: Plot) -> list[tuple[str, str]]:
        """A race on one instance has a twin for each order of its verbs."""
        if not plot.verb or not plot.contesting_verb or "order" not in self.labels():
            return []
        return list(dict.fromkeys([(plot.verb, plot.contesting_verb), (plot.contesting_verb, plot.verb)]))

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.uses_works = True
        for verb in self.then:
            scope.verb(verb)
        if scope.profile:
            catalogue.check_waivers(scope.profile.place, scope.profile.file.sweep)

    def remember(self, context: Context) -> None:
        history = context.history
        if "destroy" in self.labels() and not context.host.shared and history.files_at_start is None:
            history.files_at_start = context.host.agent.footprint()["files"]
        if history.judged_states:
            history.versions_at_phase = states.versions(context)
        history.is_kept = True


class PromiseOptions(PromisesOptions):
    main = "that"
    that: Names[Annotated[Word, AfterValidator(_check_id)]] = Field(min_length=1, description="The ids of promises.")

    @property
    def asked(self) -> list[Promise]:
        return [promise for promise in super().asked if promise.id in self.that]


@probe("promises", runtime=True)
def promises(context: Context, options: PromisesOptions) -> str:
    """Do what a person would after this phase's fault, and hold the tool to every promise that applies."""
    story = _story(context, options)
    owed = [promise for promise in options.asked if not story.waives(promise.id)]
    for promise in options.asked:
        if promise not in owed:
            context.note(f"`{promise.id}` is waived: {story.profile.sweep.waive[promise.id]}")
    applying = [promise for promise in owed if promise.is_owed_in(story)]
    if not applying:
        raise NotApplicable(f"no promise of these applies here: {', '.join(options.labels())}")
    if judged_in := _where_it_was_judged(story, applying):
        return f"it has left the state that was judged in {judged_in}"
    if found := judge(story, applying):
        raise NotKept(found)
    return f"kept: {', '.join(promise.id for promise in applying)}"


@probe("promise", runtime=True)
def promise(context: Context, options: PromiseOptions) -> str:
    """Like `promises`, for those that are named."""
    return promises(context, options)


def _where_it_was_judged(story: Story, owed: list[Promise]) -> str | None:
    """In a sweep, this is the scenario in which the same state has kept the same promises."""
    folder = story.context.history.judged_states
    state = states.digest_of(story, [promise.id for promise in owed]) if folder else None
    if folder is None or state is None:
        return None
    judged_in = (folder / state).read_text() if (folder / state).exists() else None
    story.context.log.write(events.StateLeft(message=state, judged_in=judged_in))
    return judged_in


def _story(context: Context, options: PromisesOptions) -> Story:
    history = context.history
    played = [step for steps in history.phases.values() for step in steps]
    if not history.is_kept:
        raise Inconclusive('the scenario was not followed; call `scenario.watch("promises")` before its first phase')
    if not played:
        raise Inconclusive("there is nothing to judge, because no step has run")
    context.baseline(options.since)  # This raises Inconclusive if there is no such phase.
    plot = Plot.of(
        {name: [step.instruction for step in steps] for name, steps in history.phases.items()}, options.since
    )
    phase = list(history.phases)[-1]
    twin = _twin(context, phase, f"`{plot.verb}`") if options.needs_twin(plot) else None
    orders = {
        (first, second): _twin(context, f"{phase}/{first}", f"`{first}` and then `{second}`")
        for first, second in options.orders(plot)
    }
    waivers = [*options.waive, *context.tool.profile.file.sweep.waive]
    return Story(context, plot, played, twin, orders, waivers, options.then, options.every_verb, options.within)


def _twin(context: Context, key: str, verbs: str) -> Twin:
    found = context.history.twins.get(key, "only a manifest can have one, so ask for promises that need none")
    if isinstance(found, str):
        raise Inconclusive(f"the scenario's twin, which is {verbs} with no fault, is missing: {found}")
    return found
