"""What is tried on an instance once its recovery has been judged. All of it changes the host, so it comes last."""

from __future__ import annotations

from collections.abc import Sequence

from outlast.model.records import Problem
from outlast.player.recorder import Recorder
from outlast.player.recovery import Recovery


def read_what_is_down(recorder: Recorder, recovery: Recovery) -> None:
    """An instance that is rightly down, as after `stop`, has to be started before its data can be read."""
    record, case = recorder.record, recorder.case
    recorder.stage = "verbs"
    for name in record.had:
        may_be_gone = record.trial.destroys_its_instance or record.trial.rival_verb or record.was_destroyed_early
        is_meant_to_go = name == record.instance and may_be_gone
        has_data = recorder.context.instances.has_data(recorder.real(name))
        if not has_data or is_meant_to_go or record.last("read", name):
            continue
        # After a verb of which nothing is known, nothing says that the instance should be there.
        if name == record.instance and record.trial.verb and not case.usually:
            continue
        problem = record.problem_of("works", name) or recorder.returns.check(recorder.real(name))
        if problem and not record.last("works", name) and "start" in record.terms.verbs:
            problem = recovery.bring_up(name, is_wanted=True)
        if problem:
            recorder.note("read", name, Problem(problem.message, is_in_doubt=True))
        else:
            recorder.read_back(name)


def try_other_verbs(recorder: Recorder, named: Sequence[str], others: Sequence[str]) -> None:
    """If one fails, they are all run on a new instance too, which shows whether they can work at all."""
    record, name = recorder.record, recorder.record.instance
    recorder.stage = "verbs"
    if not (named or others) or record.problem_of("works", name):
        return
    if problem := recorder.returns.check(recorder.real(name)):
        if record.owes_a_return:
            message = f"`{[*named, *others][0]}` was not tried, because {problem.message}"
            recorder.note("other verb", name, Problem(message, is_in_doubt=True), [*named, *others][0])
        return
    if _run_each(recorder, name, named, others):
        return
    if recorder.context.tool.profile.file.single:
        recorder.run("way out", "destroy", name)
    new = recorder.new_name("n")
    if not (recorder.run("way out", "create", new) or recorder.returns.wait(recorder.real(new))):
        _run_each(recorder, new, named, others)
    if "destroy" in record.terms.verbs:
        recorder.run("way out", "destroy", new)


def _run_each(recorder: Recorder, name: str, named: Sequence[str], others: Sequence[str]) -> bool:
    """Return True if they all work."""
    problems = [recorder.run("other verb", verb, name) for verb in named]
    problems += [recorder.note("other verb", name, recorder.try_out(verb, name), verb) for verb in others]
    return not any(problems)


def destroy(recorder: Recorder) -> None:
    record, case = recorder.record, recorder.case
    recorder.stage = "destroy"
    if record.trial.destroys_its_instance and record.problem_of("rerun"):
        recorder.note("destroy", record.instance, record.problem_of("rerun"), "destroy")
        recorder.look("destroy")
        return
    may_be_undone = record.trial.fault.reports_false_success or case.has_docker_harmed(record.instance)
    if record.all_of("early verb") and not record.all_of("rerun"):
        may_be_undone = True  # A `start` such as Compose's `up` makes an instance that is not there.
    if record.was_destroyed_early or (record.trial.destroys_its_instance and case.is_job_due and not may_be_undone):
        recorder.look("destroy")
    else:
        recorder.run("destroy", "destroy", record.instance)


def create_another(recorder: Recorder) -> None:
    """After a fault between verbs, a lock or a port that is still taken shows only now."""
    record = recorder.record
    recorder.stage = "verbs"
    if record.trial.verb is None and record.terms.has_own("create"):
        name = recorder.new_name("c")
        if not recorder.run("new instance", "create", name):
            recorder.returns.note_start(recorder.real(name))
            recorder.note("new instance", name, recorder.returns.wait(recorder.real(name)))
