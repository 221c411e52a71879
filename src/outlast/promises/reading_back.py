"""Reading back the data that was put into an instance."""

from __future__ import annotations

from outlast.context import data
from outlast.promises.aftermath import GRACE_S, LOOK_EVERY_S, Aftermath
from outlast.promises.finding import Finding
from outlast.promises.story import Story


def read_back(story: Story, aftermath: Aftermath, name: str) -> tuple[bool, list[Finding]]:
    """Say whether the profile's `data` was read back, and what is wrong. An instance that is down cannot show it."""
    context = story.context
    if name not in context.instances.values_put or name in aftermath.down:
        return False, _unmounted_markers(story, aftermath, name)
    recovery = aftermath.recovery
    is_up = recovery.was_seen_up(name) or recovery.works_now(name)
    if not is_up and ("start" not in story.profile.verbs or aftermath.bring_up(name)):
        context.note("the data was not read back, because the instance is down")
        return False, []

    problems = []

    def is_read_back() -> bool:
        problems.append(data.why_not_read_back(context, name))
        return problems[-1] is None

    if context.wait_for(is_read_back, GRACE_S, LOOK_EVERY_S):
        return True, []
    subject = f"the data of {story.shown(name)}"
    return False, [Finding(subject, f"{subject} is lost: {problems[-1]}", observed=context.commands.all[-1].tail())]


def _unmounted_markers(story: Story, aftermath: Aftermath, name: str) -> list[Finding]:
    """A volume that is kept is of no use if the instance has been made anew on another."""
    if not story.profile.containers:
        return []
    mounted = []
    for view in (story.before, aftermath.now):
        containers = story.context.find_containers(name, at=view.snapshot)
        sources = {story.shown(source) for container in containers for source in container.mount_sources}
        markers = [thing for thing in view.owned(name, "volume file") if thing.name.startswith(data.MARKER)]
        mounted.append({thing.name for thing in markers if thing.within in sources})
    still_kept = {thing.name: thing.within for thing in aftermath.now.of("volume file")}
    if not aftermath.now.running(name):
        return []
    return [
        Finding(
            f"the data in the volume {volume}", f"the instance no longer uses the volume {volume}, which has its data"
        )
        for marker, volume in still_kept.items()
        if marker in mounted[0] - mounted[1]
    ]
