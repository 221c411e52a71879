"""Reading a trial out of the steps of a manifest that a person has written. A sweep knows its own trials."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from outlast import faults
from outlast.faults.fault import Fault, does_harm, marks_of
from outlast.model.instructions import UPGRADE_STEP, VERB_ID, Instruction
from outlast.model.trials import NO_FAULT, FaultTraits, Trial

VERB_STEPS = ("tool", "record", "race")
RECOVERING_VERBS = ("status", "start")  # After a fault, these are a person's first tries, and not the trial's verb.
CALL_KEYS = ("verb", "name", "args", "env", "stdin", "cwd", "sudo", "tty", "build", "timeout")


def trial_in(phases: Mapping[str, Sequence[Instruction]], since: str | None) -> Trial:
    """The trial is in the phases after `since`, or else in the last phase that has any steps."""
    names = list(phases)
    with_steps = [name for name in names if phases[name]] or names
    first_phase = names.index(since) + 1 if since else names.index(with_steps[-1])
    steps = [step for name in names for step in phases[name]]
    own = range(sum(len(phases[name]) for name in names[:first_phase]), len(steps))

    runs = [place for place in own if steps[place].name in VERB_STEPS and "verb" in steps[place].options]
    harmful = [place for place in own if does_harm(steps[place])]
    last_phase = len(steps) - len(phases[with_steps[-1]])
    is_a_sequel = any(place < last_phase for place in harmful)
    recovering = [place for place in runs if is_a_sequel and place >= last_phase and _is_a_first_try(steps[place])]
    runs = [place for place in runs if place not in recovering]
    named = [place for place in runs if steps[place].options.get("id") == VERB_ID]
    likely = [place for place in runs if not _is_a_first_try(steps[place]) or does_harm(steps[place])]
    verb_step = next(reversed(named or likely), None)
    options = {} if verb_step is None else steps[verb_step].options
    return Trial(
        set_up_steps=min([*harmful, len(steps) if verb_step is None else verb_step]),
        verb=options.get("verb"),
        verb_step=verb_step,
        fault=fault_in(steps[own.start :]),
        strikes_the_verb=verb_step is not None and any(place <= verb_step for place in harmful),
        strikes_after_the_verb=verb_step is not None and any(place > verb_step for place in harmful),
        strikes_a_recovery=bool(recovering) and any(place >= recovering[0] for place in harmful),
        rival_verb=options.get("rival-verb", options["verb"]) if options.get("same-instance") else None,
        has_upgraded=any(step.name == UPGRADE_STEP for step in steps),
    )


def _is_a_first_try(step: Instruction) -> bool:
    return step.options["verb"] in RECOVERING_VERBS


def fault_in(steps: Sequence[Instruction]) -> FaultTraits:
    """If the steps make several faults, this has the name of the closest and the traits of all."""
    harmful = [step for step in steps if does_harm(step)]
    if not harmful:
        return NO_FAULT
    marks = marks_of(steps)
    found: list[Fault] = sorted((each for each in faults.ALL if each.marks <= marks), key=lambda each: -len(each.marks))
    # Nothing is known of any other step, so it may have stopped the instance.
    others = [step for step in harmful if not any(fault.marks & marks_of([step]) for fault in found)]
    return faults.together([*found, *(FaultTraits(name=step.name, takes_down=True) for step in others)])


def verb_call(trial: Trial, steps: Sequence[Instruction]) -> dict[str, object]:
    """The options with which the trial's verb is run again, or in the baseline."""
    assert trial.verb_step is not None
    options = steps[trial.verb_step].options
    return {key: options[key] for key in CALL_KEYS if key in options}
