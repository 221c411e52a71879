"""The promise `settings`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.context import noise
from outlast.model.facts import View
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _given(story: Story) -> list[str]:
    """The arguments and variables' values that the set-up gave the instance's verbs, beyond the profile's own."""
    steps = [step.instruction.options for step in story.played[: story.plot.start] if story.is_for(step, story.name)]
    values = [value for options in steps for value in options.get("env", {}).values() if value is not None]
    arguments = [options["args"] for options in steps if options.get("args")]
    return [*values, *(word for given in arguments for word in (given.split() if isinstance(given, str) else given))]


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    """What the registry says of them is for `entry` to judge. This looks at what runs."""
    aftermath.carry_on()
    if not aftermath.recovery.was_seen_up(story.name):
        return []

    def find() -> Iterator[Finding]:
        before, now = _words_in_use(story, story.before), _words_in_use(story, aftermath.now)
        for given in map(str, _given(story)):
            words = set(noise.words_of(given.rpartition("=")[2]))
            if words and words <= before and not words <= now:
                yield Finding(f"the setting {given}", f"the instance was made with {given}, and now runs without that")
        before_fault, after_fault = _access(story, story.before), _access(story, aftermath.now)
        for what in before_fault.keys() & after_fault.keys():
            if before_fault[what] != after_fault[what]:
                subject = f"the {what} of its containers"
                yield Finding(
                    subject, f"{subject} changed", "; ".join(before_fault[what]), "; ".join(after_fault[what])
                )

    return aftermath.settled(find)


def _words_in_use(story: Story, view: View) -> set[str]:
    snapshot = view.snapshot
    containers = story.context.find_containers(story.name, at=snapshot) if story.profile.containers else []
    texts = [container.settings for container in containers if container.state == "running"]
    texts += [process.line for process in snapshot.processes.values()]
    texts += [listener.address for listener in snapshot.listeners.values()]
    return set(noise.words_of(" ".join(texts)))


def _access(story: Story, view: View) -> dict[str, list[str]]:
    containers = story.context.find_containers(story.name, at=view.snapshot) if story.profile.containers else []
    running = [container for container in containers if container.state == "running"]
    return {what: sorted({each.access[what] for each in running}) for container in running for what in container.access}


PROMISE = Promise(
    id="settings",
    rank=45,
    words="an instance that was given other arguments or variables still runs with them after a fault between verbs",
    harm="does not work",
    applies=lambda story: story.verb is None and story.name in story.had and bool(_given(story)),
    check=_check,
    uses_twin=False,
)
