"""What a record keeps of a command or a wait, and keeping a record beside the event log."""

from __future__ import annotations

import dataclasses

from outlast.context import naming
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.errors import Failed
from outlast.model import record_files
from outlast.model.records import Action, Baseline, Problem, Record, Role, Terms

RECORD_FILES = "record-*.json"


def terms_of(context: Context) -> Terms:
    profile = context.tool.profile.file
    return Terms(
        has_registry=profile.registry is not None,
        has_containers=profile.containers is not None,
        has_data=profile.data is not None,
        put_verb=context.tool.profile.put_verb,
        autostart=profile.autostart,
        runs_at_boot=bool(profile.boot or profile.user),
        verbs=tuple(profile.verbs),
        stand_ins=tuple(verb for verb in profile.verbs if profile.verbs[verb].stand_in),
    )


def problem_of(context: Context, error: Failed, has_hung: bool = False) -> Problem:
    message, expected, observed = (
        context.redactor.brief(context.general(str(text))) if text else None
        for text in (error, error.expected, error.observed)
    )
    return Problem(message or "", expected, observed, has_hung)


def of_command(context: Context, role: Role, name: str, command: Command, error: Failed | None) -> Action:
    verb = command.invocation.verb
    if error:
        error.observed = command.tail() or error.observed
    problem = None
    if error:
        problem = problem_of(context, error, has_hung=command.timed_out)
        problem = dataclasses.replace(problem, ending="did not return" if command.timed_out else command.ending)
    has_printed = bool(command.tail()) and all(part.owner == "tool" for part in command.parts_started)
    return Action(role, naming.shown(context, name), verb, problem, has_printed=has_printed)


def how_it_failed(command: Command) -> Failed | None:
    """A person who has pressed Ctrl-C knows that the job may be undone, whatever the exit code is."""
    if command.done and command.succeeded and not command.signalled:
        return None
    ending = "did not return" if command.timed_out else command.ending
    return Failed(f"`{command.invocation.verb}` {ending}")


def store(context: Context, record: Record, baseline: Baseline | None = None) -> str:
    """Return its file's name. A secret may have been learnt since a look was taken, so it is redacted again."""
    folder = context.log.folder
    path = folder / RECORD_FILES.replace("*", f"{len(list(folder.glob(RECORD_FILES))) + 1:03d}")
    path.write_text(record_files.dumps_with_baseline(record, baseline or Baseline(), context.redactor.known_secrets_in))
    return path.name
