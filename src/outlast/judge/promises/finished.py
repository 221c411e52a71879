"""The promise `finished`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.judge import effects, words
from outlast.judge.case import Case
from outlast.judge.content import Comparison
from outlast.judge.keeping import damage, losses
from outlast.judge.promise import Promise
from outlast.model.breaches import Breach
from outlast.model.facts import FILE_KINDS, Thing


def _check(case: Case) -> Iterator[Breach]:
    """The verb's own effect was seen before the fault, so it is compared exactly, and needs no baseline."""
    before, done, now = case.before, case.done, case.end
    assert done
    # What runs is for `works` to judge.
    changed = [thing for thing in effects.changed_things(before, done) if thing.kind not in ("state", "listener")]
    changed = [thing for thing in changed if not case.is_dockers_doing(thing)]
    if not case.is_up(case.name):
        changed = [thing for thing in changed if thing.kind != "container" or thing not in done.facts]
    yield from damage(now, case.name)
    # If a change lasted until `start` was run, that has only undone a change of state.
    as_before = [thing for thing in changed if thing in before.facts and now.text(thing) == before.text(thing)]
    undone = [thing for thing in as_before if case.after_the_fault[0].text(thing) == before.text(thing)]
    undone = [thing for thing in undone if thing.kind != "field" or Thing("entry", thing.within) not in undone]
    kept = [thing for thing in changed if thing in done.facts and (thing.kind in FILE_KINDS or thing not in as_before)]
    new_folders = [thing for thing in done.of("folder") if thing not in before.facts]
    lost = list(losses(case, case.files_of_the_verb, [*kept, *new_folders]))
    yield from (
        [dataclasses.replace(each, question=None) for each in lost] if _is_all_lost(case, changed, lost) else lost
    )
    yield from _lost_beside_dockers_doing(case)
    removal, reported = Comparison(before, done), {breach.thing for breach in lost}
    yield from (_undone(case, removal, thing) for thing in undone if thing not in reported)


def _is_all_lost(case: Case, changed: list[Thing], lost: list[Breach]) -> bool:
    """A copy that is emptied is only a question, unless making it was all that the verb did, as with a snapshot."""
    assert case.done
    work = [thing for thing in changed if thing.kind != "folder"]
    if not work or set(work) != {breach.thing for breach in lost} or any(breach.needs for breach in lost):
        return False
    if any(map(case.files_of_the_verb.is_lost_in_a_clean_restart_too, work)):
        return False
    made = [case.done.facts[thing] for thing in work if thing in case.done.facts and thing not in case.before.facts]
    has_content = all(fact.text.strip() and not words.is_like_a_log(fact.text) for fact in made)
    return len(made) == len(work) and has_content and not any(case.end.text(thing) for thing in work)


def _lost_beside_dockers_doing(case: Case) -> Iterator[Breach]:
    """Nothing asks such an instance to work, so nothing else would miss one of its other containers."""
    assert case.done
    for thing in case.done.owned(case.name, "container") if case.has_docker_harmed(case.name) else []:
        if thing not in case.end.facts and not case.is_dockers_doing(thing):
            yield Breach(str(thing), f"{thing} is gone", question="", thing=thing, instance=case.name)


def _undone(case: Case, removal: Comparison, thing: Thing) -> Breach:
    """A file that is back does harm only if the verb had done away with its content, as with a key that it revoked."""
    assert case.done
    message = f"{thing} {'is as it was before the verb' if thing in case.done.facts else 'is back'}"
    question = None
    if thing.kind in FILE_KINDS:
        loss = removal.losses.get(thing)
        is_done_away_with = loss is not None and loss.lines and not removal.has_a_copy(thing, loss.lines)
        question = None if is_done_away_with and not words.is_like_a_log(case.before.facts[thing].text) else ""
    owner, is_back = case.before.facts[thing].owner, thing not in case.done.facts
    if case.terms.runs_at_boot and case.has_docker_harmed(owner or case.name):
        question = ""  # The tool may have rebuilt its records from what Docker has brought back.
    return Breach(
        str(thing), message, question=question, thing=thing, instance=owner, harm="undone" if is_back else None
    )


PROMISE = Promise(
    id="finished",
    words="what a verb did before it exited 0 is still done, in the registry, in files, in volumes and in Docker",
    harm="lost data",
    applies=lambda case: case.has_verb_finished and case.trial.strikes_after_the_verb,
    check=_check,
    holds_after_other_verbs=False,
)
