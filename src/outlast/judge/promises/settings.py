"""The promise `settings`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge import words
from outlast.judge.case import Case
from outlast.judge.keeping import losses
from outlast.judge.promise import Promise
from outlast.judge.returning import unjudged
from outlast.model.breaches import Breach
from outlast.model.facts import Look, Thing


def _applies(case: Case) -> bool:
    has_settings = bool(case.before.owned(case.name, "setting") or case.record.given)
    return has_settings and case.name in case.record.had and not case.trial.destroys_its_instance


def _check(case: Case) -> Iterator[Breach]:
    """What the registry says of them is for `entry` to judge. This looks at what runs."""
    if case.record.given and case.why_down(case.name):
        yield from unjudged(case, case.name, "what it runs with could not be seen")
    lost = dict(_lost_of_what_was_given(case)) if case.trial.verb is None and case.is_up(case.name) else {}
    yield from lost.values()
    things = [thing for thing in case.before.owned(case.name, "setting") if not case.is_the_verbs_to_change(thing)]
    yield from losses(case, case.files_of_the_set_up, set(things) - lost.keys())


def _lost_of_what_was_given(case: Case) -> Iterator[tuple[Thing, Breach]]:
    for given in case.record.given:
        before, now = (_places_with(look, case.name, set(given.tokens)) for look in (case.before, case.end))
        if _names_of(before) <= _names_of(now):
            continue
        # A process may have a variable only because it inherited that, and may read the setting from elsewhere.
        question = "" if all(place.kind == "inherited" for place in before) else None
        subject = f"the setting {given.shown}"
        message = f"the instance was made with {given.shown}, and now runs without that"
        for place in before:
            yield place, Breach(subject, message, question=question, thing=place, instance=case.name)


def _names_of(places: list[Thing]) -> set[str]:
    """A container or a process that takes another's place may have another name, but a variable keeps its own."""
    return {place.name if place.kind in ("setting", "inherited") else "a process" for place in places}


def _places_with(look: Look, name: str, tokens: set[str]) -> list[Thing]:
    things = look.of("setting", "inherited", "process", "listener")
    places = [thing for thing in things if look.facts[thing].owner in (name, None)]
    return [thing for thing in places if tokens and tokens <= set(words.tokens_in(look.facts[thing].text))]


PROMISE = Promise(
    id="settings",
    words="its containers have the settings that they had, and it still runs with the arguments that it was given",
    harm="does not work",
    applies=_applies,
    check=_check,
    holds_after_other_verbs=False,
    needs_an_entry=True,
)
