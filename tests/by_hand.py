"""Records that a test writes by hand, in plain words, for the rules of the judge."""

import dataclasses
import itertools
import json

from outlast.judge import words
from outlast.judge.judging import judge
from outlast.model.facts import Fact, Look, Thing
from outlast.model.records import Action, Baseline, Problem, Record, Terms
from outlast.model.trials import NO_FAULT, FaultTraits, Trial

NOW = 1_800_000_000
NAMES = ("NAME", "NAMEb")
REBOOT = FaultTraits(name="reboot", takes_down=True, restarts=True, is_clean=True)
CUT = FaultTraits(name="power-cut", takes_down=True, restarts=True)
WORSE_CUT = dataclasses.replace(CUT, name="power-cut-all", undoes_docker=True)
KILL = FaultTraits(name="kill")
TERMS = Terms(verbs=("create", "status", "start", "destroy", "change"))


def hidden(text):
    return words.hide(text, "salt", NAMES, NOW)


def token(word):
    return words.token_of(str(word), "salt")


def owner_of(name):
    return next((each for each in reversed(NAMES) if each in name), None)


def file(text, **keys):
    """Bytes stand for a binary file, and a list for a database's rows."""
    if isinstance(text, bytes):
        return Fact(token(text.hex().zfill(20) + "f"), form="bytes", size=len(text), **keys)
    if isinstance(text, list):
        return Fact(hidden("\n".join(["BEGIN", *text, "COMMIT"])), form="rows", **keys)
    return Fact(hidden(text), size=len(text), **keys)


def look(files=(), entries=(), others=(), pids=()):
    facts = {}
    for path, text in dict(files).items():
        fact = text if isinstance(text, Fact) else file(text)
        facts[Thing("file", path)] = dataclasses.replace(fact, owner=owner_of(path))
    for name, fields in dict(entries).items():
        facts[Thing("entry", name)] = Fact(owner=name)
        for key, value in fields.items():
            facts[Thing("field", key, name)] = Fact(hidden(json.dumps(value)), name, shown=json.dumps(value))
    for thing, text in dict(others).items():
        facts[thing] = Fact(hidden(text), owner_of(thing.within or thing.name), shown=text)
    return Look(facts, ids=frozenset(map(token, pids)))


def container(name="NAME", state="running", **settings):
    facts = {Thing("container", name): "", Thing("state", name): state}
    return facts | {Thing("setting", f"variable {key}", name): value for key, value in settings.items()}


def _as_look(state, stage, after=None):
    return dataclasses.replace(state if isinstance(state, Look) else look(state), stage=stage, after=after)


def record(before, first, end=None, *, fault=REBOOT, verb=None, done=None, had=("NAME",), actions=(), **keys):
    """With `done`, the verb exited 0 and left that. Without it, the verb was struck and has been run again."""
    is_struck = verb is not None and done is None
    trial = Trial(
        set_up_steps=1,
        verb=verb,
        fault=fault,
        strikes_the_verb=is_struck,
        strikes_after_the_verb=done is not None and fault is not NO_FAULT,
        **keys.pop("trial", {}),
    )
    looks = [_as_look(before, "set-up")]
    looks += [_as_look(first if is_struck else done, "verb")] if verb else []
    looks += [_as_look(first, "fault"), _as_look(first, "recovery", "status")]
    looks.append(_as_look(first if end is None else end, "recovery", verb if is_struck else "start"))
    done_so_far = [Action("verb", "NAME", verb, Problem("killed") if is_struck else None)] if verb else []
    done_so_far += [Action("rerun", "NAME", verb)] if is_struck else []
    done_so_far += [Action("works", name) for name in dict.fromkeys([*had, "NAME"])]
    terms = dataclasses.replace(TERMS, has_registry=any(each.of("entry") for each in looks), **keys.pop("terms", {}))
    return Record(trial=trial, terms=terms, had=had, looks=looks, actions=[*done_so_far, *actions], **keys)


def with_no_fault(*runs, verb="change"):
    """Each run is the states that the host went through, from the set-up on."""

    def records(states):
        return [
            Record(
                trial=Trial(set_up_steps=0, verb=verb),
                terms=TERMS,
                looks=[_as_look(old, "set-up"), _as_look(new, "verb")],
                actions=[Action("verb", "NAME", verb), Action("works", "NAME")],
            )
            for old, new in itertools.pairwise(states)
        ]

    return Baseline(verb=[records(states) for states in runs])


def said(breaches):
    """Each as `promise/subject`, with a `?` in front of a question."""
    return [f"{'?' * breach.is_a_question}{breach.promise}/{breach.subject}" for breach in breaches]


def verdict(judged, baseline=None):
    return said(judge(judged, baseline or Baseline()))
