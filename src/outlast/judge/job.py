"""Whether a verb's job is done: whether it has had the effect that it has in the baseline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from outlast.judge import effects, noise, words
from outlast.judge.case import Case, Usually
from outlast.judge.effects import Change, Effect, Usual
from outlast.judge.keeping import tokens_in_entry
from outlast.model.breaches import Breach
from outlast.model.facts import DOCKER_KINDS, FILE_KINDS, MOUNT, Fact, Kind, Look, Thing

COUNTED_KINDS: tuple[Kind, ...] = ("container", "volume", "network", "unit")
IN_DOCKER: tuple[Kind, ...] = (*DOCKER_KINDS, "volume file")
IN_A_CONTAINER: tuple[Kind, ...] = ("state", "limits", "setting")


def left_undone(case: Case, now: Look, may_have_run_twice: bool) -> list[Breach]:
    """What is missing from the verb's effect. A verb that was cut short and run again may have had it twice."""
    found = list(_without_a_baseline(case, now))
    usually = case.usually
    if usually is None:
        return found
    effect = effects.between(case.before, now, usually.steady_words, apart_from=case.rival)
    owed = {shape: usual for shape, usual in usually.once.items() if _is_owed(case, shape, usual)}
    has_done_nothing = not any(shape in effect for shape in owed) and not (case.trial.has_upgraded and effect)
    has_done_nothing &= not case.record.was_struck_late  # Then it is the fault that has kept its daemon from the job.
    for shape, usual in owed.items():
        own = effect.get(shape, Change())
        problem = _shortfall(case, shape, usual, own, now)
        twice = usually.twice.get(shape) if may_have_run_twice else None
        if problem and not (twice and not _shortfall(case, shape, twice, own, now)):
            question = _question(case, shape, usual, own, may_have_run_twice, has_done_nothing)
            found.append(Breach(str(shape), f"{shape} {problem}", question=question, thing=shape, instance=case.name))
        elif usual.is_private and not all(fact.is_private for fact in own.facts):
            message = f"{shape} is private when nothing goes wrong, and now others can read it"
            found.append(Breach(str(shape), message, thing=shape, instance=case.name))
    return found


def _is_owed(case: Case, shape: Thing, usual: Usual) -> bool:
    if usual.net is None:
        return False
    if shape.kind in ("state", "listener") and case.fault.restarts and not case.leaves_it_working:
        return False  # A boot may start what the verb had stopped.
    if _is_an_unnamed_volume(shape, usual) and _may_docker_have_lost_a_mount(case):
        return False
    is_a_removal = usual.net < 0
    if shape.kind == "listener" and is_a_removal and case.rival and not _is_held_as_before(case, shape):
        return False  # The new instance may have taken the port that has come free.
    # What goes with a container is not reported beside it, and Docker may bring back what it had removed.
    return not (
        is_a_removal and (shape.kind in IN_A_CONTAINER or (case.fault.undoes_docker and shape.kind in IN_DOCKER))
    )


def _is_held_as_before(case: Case, shape: Thing) -> bool:
    """Whether the instance's own program still has such a port. One that serves all instances tells nothing."""
    assert case.usually
    for listener in case.end.of("listener"):
        program = case.end.facts[listener].shown or ""
        is_the_same = listener in case.before.facts and case.before.facts[listener].shown == program
        is_its_own = case.name in noise.words_of(program)
        if is_the_same and is_its_own and effects.shape_of(listener, case.usually.steady_words) == shape:
            return True
    return False


def _is_an_unnamed_volume(shape: Thing, usual: Usual) -> bool:
    """Nothing in the source of such a mount is the same from run to run."""
    return shape.kind == "setting" and shape.name.startswith(MOUNT) and not usual.gained


def _may_docker_have_lost_a_mount(case: Case) -> bool:
    """Docker saves a new container twice, and the first copy lacks its unnamed volumes. No tool can add them later."""
    if not (case.fault.undoes_docker and case.trial.strikes_the_verb):
        return False
    return any(thing not in case.before.facts for thing in case.after_the_fault[0].of("container"))


def _shortfall(case: Case, shape: Thing, usual: Usual, own: Change, now: Look) -> str | None:
    """Say how the things of one shape fall short of what they are in the baseline."""
    assert usual.net is not None
    if case.trial.has_upgraded and shape.kind in ("field", "file"):
        return _shortfall_in_another_form(case, shape, usual, now)
    if usual.net < 0:
        return "is still there" if own.net > usual.net else None
    if own.net < usual.net:
        return "is missing"
    if usual.size and own.facts and not all(fact.text for fact in own.facts):
        return f"is empty; it should have {usual.size:,} bytes"
    if usual.is_text and any(fact.form == "bytes" for fact in own.facts):
        return "is garbled"
    if _missing(usual, own) or usual.noisy_labels - {word.label for word in own.gained}:
        return "lacks some of what the verb puts there" if own.things else "has not been changed"
    if usual.lost - own.lost_tokens and not case.rival:
        return "still has what the verb takes out"
    return None


def _missing(usual: Usual, own: Change) -> Counter[str]:
    """In something new, a number may be the next free port or id, which a second attempt would not get."""
    missing = usual.gained - own.gained_tokens
    numbers = Counter({token: count for token, count in missing.items() if words.is_a_number(token)})
    others = [token for token in (own.gained_tokens - usual.gained).elements() if words.is_a_number(token)]
    return missing - numbers if usual.net and len(others) >= numbers.total() else missing


def _shortfall_in_another_form(case: Case, shape: Thing, usual: Usual, now: Look) -> str | None:
    """The baseline's instance was made by the new release, so the same words may belong in other places here."""
    assert usual.net is not None
    if shape.kind == "field":
        there = tokens_in_entry(now, shape.within)
    else:
        there = {token for thing in now.of(*FILE_KINDS) for token in words.tokens_in(now.facts[thing].text)}
    wanted = {token for token in usual.gained if not (usual.net and words.is_a_number(token))}
    return "lacks what the verb puts there" if wanted - there else None


def _question(
    case: Case, shape: Thing, usual: Usual, own: Change, may_have_run_twice: bool, has_done_nothing: bool
) -> str | None:
    """A verb that says that it is done, and has done nothing, lies. Short of that, a file is only a question."""
    if has_done_nothing:
        return None
    if shape.kind in FILE_KINDS:
        return ""
    if shape.kind not in ("field", "setting"):
        return None
    # A value may be a count of runs, or may record how the instance came about.
    has_another_number = bool(own.facts) and not any(token.startswith(words.ORDINARY) for token in _missing(usual, own))
    is_new_entry = shape.kind == "field" and may_have_run_twice and case.makes_its_instance
    if not (has_another_number or is_new_entry or case.trial.has_upgraded):
        return None
    return f"add {shape.name} to `registry.ignore`" if shape.kind == "field" else ""


def _without_a_baseline(case: Case, now: Look) -> Iterator[Breach]:
    """Anyone knows this much of `create` and `destroy`."""
    name, entry = case.name, Thing("entry", case.name)
    if case.trial.verb == "create" and case.terms.has_registry and entry not in now.facts:
        yield Breach(str(entry), f"{entry} is missing", thing=entry, instance=name)
    if case.trial.verb == "create" and case.terms.has_containers and not now.owned(name, "container"):
        yield Breach("the containers", f"{name} has no container", thing=Thing("container", name), instance=name)
    if case.trial.destroys_its_instance:
        for thing in plain_remains(case, now):
            yield Breach(str(thing), f"{thing} is still there", harm="leftovers", thing=thing, instance=name)


def plain_remains(case: Case, now: Look) -> list[Thing]:
    """The instance's entry and containers. A container does not count if Docker has brought it back."""
    containers = [thing for thing in now.owned(case.name, "container") if not may_be_back(case, thing)]
    return [*now.owned(case.name, "entry"), *containers]


def may_be_back(case: Case, thing: Thing) -> bool:
    """Whether the verb may have removed this Docker object, and the fault have undone that."""
    if not case.fault.undoes_docker or case.done is None or thing.kind not in DOCKER_KINDS:
        return False
    # A verb that is struck leaves no look between its last call and the fault.
    was_removed = case.trial.strikes_the_verb or thing not in case.done.facts
    first = case.after_the_fault[0]
    # The verb may have given a container another name before it removed it, and then only its id is the old one.
    old_ids = (case.before.ids & first.ids) - case.done.ids
    is_renamed = thing.kind == "container" and not all(map(words.is_a_number, old_ids))
    return (thing in case.before.facts or is_renamed) and was_removed and thing in first.facts


def surplus(case: Case, now: Look) -> Iterator[Breach]:
    """What the host has more of than the baseline's."""
    usually = case.usually
    assert usually
    effect = effects.between(case.before, now, usually.steady_words, apart_from=case.rival)
    runs = (usually.once, usually.twice)
    for kind in COUNTED_KINDS:
        if any(usual.net is None for shape, usual in usually.once.items() if shape.kind == kind):
            continue
        new = [thing for thing in now.of(kind) if thing not in case.before.facts]
        most = max(sum(usual.net or 0 for shape, usual in run.items() if shape.kind == kind) for run in runs)
        extra = sum(own.net for shape, own in effect.items() if shape.kind == kind) - most
        # What a rival makes for all instances, and what Docker has brought back, is nothing too many.
        extra -= sum(bool(case.rival) and now.facts[thing].owner is None for thing in new)
        extra -= sum(may_be_back(case, thing) for thing in now.of(kind))
        if extra > 0:
            message = f"the host has {extra} more of the kind '{kind}' than it has with no fault"
            observed = f"new: {', '.join(thing.name for thing in new)}"
            yield Breach(f"the number of {kind}s", message, observed=observed, harm="leftovers", thing=Thing(kind, ""))
    yield from _stray_files(case, usually, effect, now)


def _stray_files(case: Case, usually: Usually, effect: Effect, now: Look) -> Iterator[Breach]:
    """These are files that the struck verb left, and that nothing has cleared away. A restart may add others."""
    first = case.after_the_fault[0]
    for shape, own in effect.items():
        nets = [run[shape].net for run in (usually.once, usually.twice) if shape in run]
        if shape.kind not in FILE_KINDS or None in nets or own.net <= max([0, *filter(None, nets)]):
            continue
        left = [thing for thing in own.things if thing in first.facts and thing not in case.before.facts]
        left = [thing for thing in left if thing in now.facts and not words.is_like_a_log(now.facts[thing].text)]
        if left and not (case.rival and shape in usually.touched):
            thing, fate = (shape, "is there twice") if any(nets) else (left[0], "is left behind")
            yield Breach(str(thing), f"{thing} {fate}", question="", thing=thing, harm="leftovers")


def _has_content(file: Fact) -> bool:
    """The loser of a race may leave an empty file that it has locked, or a log."""
    return bool(file.text) and not words.is_like_a_log(file.text)


def differences(case: Case, usually: Usually, usual_effect: Mapping[Thing, Usual], now: Look) -> Iterator[Breach]:
    """Say how the host differs from that of a baseline. Here more is as bad as less."""
    effect = effects.between(case.before, now, usually.steady_words)

    def difference(shape: Thing, problem: str) -> Breach:
        return Breach(str(shape), f"{shape} {problem}", question="" if shape.kind in FILE_KINDS else None, thing=shape)

    for shape, own in effect.items():
        expected = usual_effect[shape].net if shape in usual_effect else 0
        if expected is None or (shape in usually.touched and shape not in {**usually.once, **usually.twice}):
            continue  # The baseline's own runs disagree.
        is_a_full_file = shape.kind in FILE_KINDS and any(map(_has_content, own.facts))
        if own.net > expected and (is_a_full_file or shape.kind in ("entry", *COUNTED_KINDS)):
            yield difference(shape, "is there too")
        elif own.net < expected and shape.kind != "listener":
            yield difference(shape, "is missing")
    for shape, usual in usual_effect.items():
        own = effect.get(shape, Change())
        is_foreseeable = shape.kind in ("field", "state", "limits") and usual.net == 0 and not usual.noisy_labels
        if _is_owed(case, shape, usual) and (problem := _shortfall(case, shape, usual, own, now)):
            yield difference(shape, problem)
        elif is_foreseeable and own.gained_tokens - usual.gained:
            yield difference(shape, "has what neither verb leaves there")
