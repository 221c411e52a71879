"""The promise `data`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.keeping import losses
from outlast.judge.promise import Promise
from outlast.judge.reading_back import lost_data
from outlast.model.breaches import Breach
from outlast.model.facts import FILE_KINDS, Look, Thing


def _check(case: Case) -> Iterator[Breach]:
    record = case.record
    if case.name in record.had and not case.trial.destroys_its_instance and not record.was_destroyed_early:
        yield from lost_data(case, case.name)
    if record.tries_verbs_first:
        return  # No baseline shows what those verbs do to its files.
    things = _things_in(case.before, case)
    if case.trial.strikes_the_verb:
        # The words of a file that the verb may take out are known from the baseline, and it must keep all others.
        things = [thing for thing in things if thing.kind != "volume" or not case.is_the_verbs_to_change(thing)]
    else:
        things = [thing for thing in things if not case.is_the_verbs_to_change(thing)]
    yield from losses(case, case.files_of_the_set_up, things)
    if case.done and not case.trial.strikes_the_verb and not case.trial.strikes_after_the_verb:
        written = [thing for thing in _things_in(case.done, case) if case.is_the_verbs_to_change(thing)]
        yield from losses(case, case.files_of_the_verb, written)


def _things_in(look: Look, case: Case) -> list[Thing]:
    shared = look.owned(None, "folder", *FILE_KINDS)
    if case.trial.destroys_its_instance:
        return shared
    return [*shared, *look.owned(case.name, "volume", "folder", *FILE_KINDS)]


PROMISE = Promise(
    id="data",
    words="what was put in is read back, and no content of the instance's files is lost",
    harm="lost data",
    applies=lambda case: bool(case.record.had),
    check=_check,
)
