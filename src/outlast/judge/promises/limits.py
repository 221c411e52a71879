"""The promise `limits`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.keeping import losses
from outlast.judge.promise import Promise
from outlast.model.breaches import Breach


def _check(case: Case) -> Iterator[Breach]:
    things = [thing for thing in case.before.owned(case.name, "limits") if not case.is_dockers_doing(thing)]
    to_change = [thing for thing in things if case.is_the_verbs_to_change(thing)]
    yield from losses(case, case.files_of_the_set_up, set(things) - set(to_change))
    there = [thing for thing in to_change if thing in case.end.facts]
    changed = [thing for thing in there if case.end.text(thing) != case.before.text(thing)]
    if 0 < len(changed) < len(there):
        observed = "\n".join(f"{thing.name}: {case.end.facts[thing].shown}" for thing in there)
        yield Breach(
            "the limits", "the limits are neither wholly old nor wholly new", observed=observed, thing=there[0]
        )


PROMISE = Promise(
    id="limits",
    words="its containers have the limits that they had, or all have those that the verb was to give them",
    harm="does not work",
    applies=lambda case: bool(case.before.owned(case.name, "limits")) and not case.trial.destroys_its_instance,
    check=_check,
    holds_after_other_verbs=False,
    needs_an_entry=True,
)
