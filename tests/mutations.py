"""Things to do to a stored record: harms, which the judge must see, and harmless changes, which it must not.

A change is made to every look from some moment on, as if the fault or a command of the recovery had made it.
"""

import dataclasses
import posixpath
import re
from collections import Counter

from by_hand import hidden, token

from outlast.judge import words
from outlast.model.facts import FILE_KINDS, Fact, Thing

# Each of these once had a meaning to the judge, or might be taken to have one.
TEMPTING_NAMES = [
    *("app.log", "app.log.1.gz", "history.db", "out.err", "logs/today", "state.tmp", ".tmp-1", "state.swp", "db-wal"),
    *("run.pid", "index.lock", "locks/a", "state.bak", "state.old", "state~", "cache.bin", ".cache/a", "api.token"),
    *("secrets", "000012.log", "__pycache__/a.pyc", "data"),
]
LOG_LINE = hidden("2026-01-02 03:04:05 served a request\n")
AFTER_THE_FAULT = ("fault", "recovery", "pause", "verbs")


def from_then_on(record, chance, change):
    """`change` gets the facts of each look. It begins at the fault, or at some later look of the recovery."""
    places = [place for place, look in enumerate(record.looks) if look.stage in ("fault", "recovery")]
    for look in record.looks[chance.choice([places[0], chance.choice(places)]) :]:
        if look.stage in AFTER_THE_FAULT:
            change(look.facts)


def what_the_user_has(record, *kinds):
    """The things that were there before the fault or that the verb has made, and that are still there in the end."""
    end = record.end
    owners = {None, *record.had, record.instance}
    has_been_made = record.trial.verb == "create"
    return sorted(
        thing
        for thing in end.of(*kinds)
        if end.facts[thing].owner in owners and (thing in record.before.facts or has_been_made)
    )


def files_with_content(record):
    """A file that has only a pid has none, and one that our own checks have made is not the user's."""
    return [thing for thing in what_the_user_has(record, *FILE_KINDS) if _lasting_lines(record, thing)]


def _lasting_lines(record, thing):
    """The places of those of its lines that the trial did not have to change."""
    fact = record.end.facts[thing]
    then = record.looks_at("verb")[0] if record.went_well("verb") else record.before
    passing = {each for look in record.looks for each in look.ids | look.command_pids}
    old = then.facts.get(thing, fact if record.trial.strikes_the_verb else Fact())
    if "made by a check" in (fact.origin, old.origin) or (record.trial.strikes_the_verb and is_new_log(thing, record)):
        return []
    wanted = {*record.had, record.instance} - ({record.instance} if record.trial.destroys_its_instance else set())
    # A file that has gained a second line like one that it had loses nothing with either.
    old_counts, new_counts = Counter(old.text.splitlines()), Counter(fact.text.splitlines())
    old_lines = {line for line in old_counts if new_counts[line] <= old_counts[line]}
    return [
        place
        for place, line in enumerate(fact.text.splitlines())
        if line in old_lines
        and [each for each in words.tokens_in(line) if not words.is_a_number(each) and each not in passing]
        and words.instances_in(line) <= wanted
    ]


def is_new_log(thing, record):
    return thing not in record.before.facts and words.is_like_a_log(record.end.facts[thing].text)


def _set_text(thing, text_of):
    def change(facts):
        if thing in facts:
            facts[thing] = dataclasses.replace(facts[thing], text=text_of(facts[thing].text))

    return change


def _remove(*things):
    def change(facts):
        for thing in things:
            facts.pop(thing, None)

    return change


# Each harm returns the thing that it has harmed and the change, or None if the record has no such thing.


def _to_a_file(harm):
    def to_a_file(record, chance):
        files = files_with_content(record)
        thing = chance.choice(files) if files else None
        change = harm(record, chance, thing) if thing else None
        return (thing, change) if change else None

    to_a_file.__name__ = harm.__name__
    return to_a_file


@_to_a_file
def remove_a_file(record, chance, thing):
    return _remove(thing)


@_to_a_file
def empty_or_zero_a_file(record, chance, thing):
    return _set_text(thing, lambda _: "")


@_to_a_file
def cut_a_file_short(record, chance, thing):
    lines = record.end.facts[thing].text.splitlines(keepends=True)
    place = chance.choice(_lasting_lines(record, thing))
    kept = "".join(lines[:place]) + re.match(r"\W*", lines[place])[0].partition("«")[0]
    had = Counter(words.tokens_in(record.before.text(thing) or ""))
    has_lost_nothing = had <= Counter(words.tokens_in(kept)) and not record.trial.verb  # It has grown meanwhile.
    return None if has_lost_nothing else _set_text(thing, lambda _: kept)


@_to_a_file
def zero_a_part_of_a_file(record, chance, thing):
    def change(facts):
        if thing in facts:
            facts[thing] = dataclasses.replace(facts[thing], text=token("0" * 30 + "f"), form="bytes")

    return change if record.end.facts[thing].origin is None else None


@_to_a_file
def remove_a_line_or_row(record, chance, thing):
    line = record.end.facts[thing].text.splitlines()[chance.choice(_lasting_lines(record, thing))]
    change = _set_text(thing, lambda text: "\n".join(each for each in text.splitlines() if each != line))
    return change if record.end.facts[thing].origin is None else None


@_to_a_file
def replace_a_key(record, chance, thing):
    """The baseline's keys are other ones, so only a key from before the fault can be missed."""
    passing = {each for look in record.looks for each in look.ids}
    fact, old = record.end.facts[thing], record.before.facts.get(thing, Fact())
    lasting = [fact.text.splitlines()[place] for place in _lasting_lines(record, thing)]
    keys = [each for each in words.tokens_in("\n".join(lasting)) if words.is_made_up(each) and each in old.text]
    keys = [key for key in keys if key not in passing and (fact.form != "bytes" or fact.origin is None)]
    key = chance.choice(keys) if keys else None
    return _set_text(thing, lambda text: text.replace(key, token("an0ther0key"))) if key else None


@_to_a_file
def widen_a_mode(record, chance, thing):
    """The file is first made private on every host."""
    if record.end.facts[thing].mode is None or thing not in record.before.facts:
        return None
    for look in record.looks:
        _set_mode(thing, 0o600)(look.facts)
    return _set_mode(thing, 0o644)


def _set_mode(thing, mode):
    def change(facts):
        if thing in facts:
            facts[thing] = dataclasses.replace(facts[thing], mode=mode)

    return change


def _lose_one(kind, also=lambda thing, other: False):
    def harm(record, chance):
        things = [each for each in what_the_user_has(record, kind) if record.end.facts[each].owner]
        things = [each for each in things if kind != "field" or words.tokens_in(record.end.facts[each].text)]
        if record.trial.fault.undoes_docker and kind not in ("entry", "field"):
            things = [each for each in things if each in record.before.facts]  # Docker may lose its newest work.
        if not things:
            return None
        thing = chance.choice(things)
        return thing, _remove(thing, *(other for other in record.end.facts if also(thing, other)))

    harm.__name__ = f"lose_a_{kind}"
    return harm


def _is_in(holder, other):
    return other.within == holder.name or (other.kind in ("state", "limits") and other.name == holder.name)


def change_a_limit(record, chance):
    things = [each for each in what_the_user_has(record, "limits") if each in record.before.facts]
    thing = chance.choice(things) if things else None
    return (thing, _set_text(thing, lambda _: hidden("cpus7m memory7k pids7"))) if thing else None


def _leave_behind(kind, name):
    def harm(record, chance):
        if not record.looks_at("destroy"):
            return None
        thing = Thing(kind, name.format(chance.choice(TEMPTING_NAMES)))
        for look in record.looks_at("destroy"):
            look.facts[thing] = Fact(hidden("what it had"), record.instance)
        return thing, lambda facts: None

    harm.__name__ = f"leave_a_{kind}_after_destroy"
    return harm


def leave_a_file_after_a_rerun(record, chance):
    if not record.trial.strikes_the_verb:
        return None
    thing = Thing("file", f"~/left/{chance.choice(TEMPTING_NAMES)}")
    for look in record.looks_at("verb", *AFTER_THE_FAULT):
        look.facts[thing] = Fact(hidden("half of it"))
    return thing, lambda facts: None


def make_a_container_twice(record, chance):
    if not record.trial.strikes_the_verb or not record.end.owned(record.instance, "container"):
        return None
    thing = Thing("container", "NAME-again")
    return thing, lambda facts: facts.update({thing: Fact(owner=record.instance)})


HARMS = [
    remove_a_file,
    empty_or_zero_a_file,
    cut_a_file_short,
    zero_a_part_of_a_file,
    remove_a_line_or_row,
    replace_a_key,
    widen_a_mode,
    _lose_one("entry", lambda entry, other: other.kind == "field" and other.within == entry.name),
    _lose_one("field"),
    _lose_one("container", lambda container, other: other.kind != "volume file" and _is_in(container, other)),
    _lose_one("volume", lambda volume, other: other.kind == "volume file" and other.within == volume.name),
    _lose_one("setting"),
    change_a_limit,
    _leave_behind("file", "~/NAME/{}"),
    _leave_behind("volume", "NAME-{}"),
    _leave_behind("process", "serve NAME {}"),
    leave_a_file_after_a_rerun,
    make_a_container_twice,
]


# Harmless changes. Each changes the record, or its baseline, in place.


def every_look(record, baseline):
    others = [each for runs in (baseline.verb, *baseline.orders.values()) for run in runs for each in run]
    return [look for each in (record, *others, *filter(None, [baseline.restart])) for look in each.looks]


def other_keys(record, baseline, chance):
    """The trial's host has made up other keys than it did. Those that the baseline has too are no random ones."""
    theirs = {
        each
        for look in every_look(record, baseline)[len(record.looks) :]
        for fact in look.facts.values()
        for each in words.tokens_in(fact.text)
    }
    salt = chance.random()

    def other(each):
        return token(f"{each} {salt} and 1") if words.is_made_up(each) and each not in theirs else each

    for place, look in enumerate(record.looks):
        facts = {
            thing: dataclasses.replace(fact, text=words.TOKEN.sub(lambda found: other(found[0]), fact.text))
            for thing, fact in look.facts.items()
        }
        record.looks[place] = dataclasses.replace(look, facts=facts, ids=frozenset(map(other, look.ids)))


def another_pid(record, baseline, chance):
    """A service keeps its pid in a file of any name, and comes back with another."""
    thing = Thing("file", f"~/pid/{chance.choice(TEMPTING_NAMES)}")
    for place, look in enumerate(record.looks):
        pid = 99001 if look.stage in ("set-up", "verb") else 99002
        look.facts[thing] = Fact(hidden(chance.choice(["{0}", "{0}\n"]).format(pid)))
        record.looks[place] = dataclasses.replace(look, ids=look.ids | {token(pid)})


def a_longer_log(record, baseline, chance):
    thing = Thing("file", f"~/said/{chance.choice(TEMPTING_NAMES)}")
    for place, look in enumerate(record.looks, 2):
        look.facts[thing] = Fact(LOG_LINE * place)


def a_rotated_log(record, baseline, chance):
    old, new = (Thing("file", f"~/said/{name}") for name in chance.sample(TEMPTING_NAMES, 2))
    for look in record.looks:
        is_rotated = look.stage not in ("set-up", "verb", "fault")
        look.facts[old] = Fact(hidden("2027-01-02 03:04:05 began\n") if is_rotated else LOG_LINE * 3)
        look.facts.update({new: Fact(LOG_LINE * 3)} if is_rotated else {})


def moved_content(record, baseline, chance):
    """A command of the recovery gives a file that the verb is not about a new name."""
    files = [each for each in files_with_content(record) if record.before.text(each) == record.end.text(each)]
    files = [each for each in files if not each.name.startswith(".outlast-")]
    if files:
        old = chance.choice(files)
        new = old._replace(name=posixpath.join(f"{old.name}.moved", chance.choice(TEMPTING_NAMES)))
        for look in record.looks_at("recovery", "pause", "verbs"):
            look.facts[new] = look.facts.pop(old, record.end.facts.get(new) or record.before.facts[old])
        for look in (look for look in record.looks_at("destroy") if old in look.facts):
            look.facts[new] = look.facts.pop(old)


HARMLESS = [other_keys, another_pid, a_longer_log, a_rotated_log, moved_content]


def rename(record, baseline, thing, name):
    """Give a file another name on every host, in the folder that it has."""
    new = thing._replace(name=posixpath.join(posixpath.dirname(thing.name), name.replace("/", "-")))
    looks = every_look(record, baseline)
    if thing.name.startswith(".outlast-") or any(new in look.facts for look in looks):
        return
    for look in looks:
        if thing in look.facts:
            look.facts[new] = look.facts.pop(thing)
