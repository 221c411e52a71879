"""The promise `status`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.context.command import Command
from outlast.probes.answers import claims_health
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    """Any harm that it does shows under the promise for the thing that is harmed."""
    aftermath.carry_on()
    assert aftermath.status
    command, failure = aftermath.status
    if failure:
        yield Finding.of("its answer", failure)
    elif command.succeeded and _was_dead(story, aftermath) and claims_health(_output(command), _healthy_answers(story)):
        message = "`status` calls a dead instance healthy"
        yield Finding("its claim", message, expected="another exit code, or other output", observed=command.tail())


def _was_dead(story: Story, aftermath: Aftermath) -> bool:
    """No container ran, either before `status` or after it. With `autostart`, one may run for a moment in between."""
    around = aftermath.looks[: [look.after for look in aftermath.looks].index("status") + 1]
    was_running = bool(story.before.running(story.name))
    return was_running and not story.profile.autostart and not any(look.view.running(story.name) for look in around)


def _healthy_answers(story: Story) -> list[str]:
    """What `status` said when `works` last asked it, before the fault."""
    context = story.context
    status = context.tool.invocation(context.tool.verb("status"), story.name).argv
    earlier = context.commands.all[: story.played[story.plot.start].commands_before]
    return [_output(command) for command in earlier if command.invocation.argv == status and command.succeeded][-1:]


def _output(command: Command) -> str:
    return f"{command.stdout.text}\n{command.stderr.text}"


PROMISE = Promise(
    id="status",
    rank=20,
    words="`status` answers within 30 seconds, and does not call a dead instance healthy",
    harm="does not work",
    applies=lambda story: story.has_verb("status") and story.plot.fault is not None,
    check=_check,
    uses_twin=False,
    holds_in_a_contest=True,
    needs_its_instance=False,
)
