"""What is left of an instance that has been destroyed."""

from __future__ import annotations

import fnmatch
import posixpath
from collections import Counter
from collections.abc import Iterator

from outlast.context import loss, noise, views
from outlast.context.observer import SYSTEM_FILES
from outlast.model.facts import DOCKER_KINDS, View
from outlast.model.files import FileInfo, is_at_or_below
from outlast.promises import job
from outlast.promises.finding import Finding
from outlast.promises.story import Story

NOT_KEPT = ("/tmp", "/var/tmp", "/var/cache", "/var/log", *SYSTEM_FILES)
LONGEST_LINE = 200


def of_the_instance(story: Story, now: View) -> Iterator[Finding]:
    """A story that is not about `destroy`, and has no neighbour to compare with, asks only for the plainest."""
    for thing in job.plain_remains(story, now):
        yield _left(str(thing))
    if not story.destroys_its_instance and not story.neighbours:
        return
    first_use = next((place for place, step in enumerate(story.played) if story.is_for(step, story.name)), 0)
    origin = story.played[first_use].before
    # Beside an older instance, whatever instances share was there already. So all that is new is this one's.
    others = [name for name in story.context.instances.used if name != story.name]
    older = [name for name in others if any(story.is_for(step, name) for step in story.played[:first_use])]
    is_all_its_own = bool(older) and older == others
    if not story.fault.undoes_docker or story.plot.verb == "create":
        yield from _docker_objects(story, origin, now, is_all_its_own)
    yield from _processes(story, origin, now, is_all_its_own and not story.fault.takes_down)
    yield from _files(story, now)


def _left(subject: str) -> Finding:
    return Finding(subject, f"{subject} is left behind")


def _docker_objects(story: Story, origin: View, now: View, is_all_its_own: bool) -> Iterator[Finding]:
    context = story.context
    for thing in now.of(*DOCKER_KINDS, "unit"):
        owner = now.facts[thing].owner
        is_new = thing not in origin.facts and owner is None
        is_named = story.shown(story.name) in noise.words_of(thing.name)
        if (owner == story.name and thing.kind != "container") or (is_new and (is_all_its_own or is_named)):
            yield _left(str(thing))
    containers = story.profile.containers
    for image in context.host.engine.images() if containers else []:
        has_its_labels = containers is not None and containers.labels and context.instances.owns(story.name, image)
        if has_its_labels or context.instances.is_named_in(story.name, image.name):
            yield _left(f"the image {story.shown(image.name)}")


def _processes(story: Story, origin: View, now: View, is_all_its_own: bool) -> Iterator[Finding]:
    before = origin.snapshot
    # They are counted by command line, since a service that polls starts one `sleep` after another.
    old, new = (Counter(process.line for process in each.processes.values()) for each in (before, now.snapshot))
    for line in filter(None, new):
        if story.context.instances.is_named_in(story.name, line) or (is_all_its_own and new[line] > old[line]):
            yield _left(f"the process `{story.shown(line)[:LONGEST_LINE]}`")
    if is_all_its_own and len(now.snapshot.listeners) > len(before.listeners):
        for address in sorted(now.snapshot.listeners.keys() - before.listeners.keys()):
            yield _left(f"the listener {story.shown(address)}")


def _files(story: Story, now: View) -> Iterator[Finding]:
    context, name = story.context, story.name
    files = _written_anywhere(story) | now.snapshot.files
    ids_by_name = {
        each: {found for step in story.played for found in views.ids_of(context, each, step.after.snapshot)}
        for each in context.names
    }
    ids = ids_by_name.pop(name).difference(*ids_by_name.values())
    registries = context.tool.registry_files(context.names)
    # What the user's glue has made for the instance, such as a project's folder, is the user's to remove.
    of_the_glue = [
        path for path in context.commands.glue.paths if name in path or (path in files and files[path].sha256)
    ]
    folders = {posixpath.dirname(path) for path in files}
    for path, file in sorted(files.items()):
        is_the_users = any(is_at_or_below(path, top) for top in of_the_glue)
        if path in registries or path in folders or is_the_users or _may_stay(story.shown(path), file):
            continue
        if context.instances.is_named_in(name, path) or any(found in path for found in ids):
            yield _left(story.shown(path))
        elif line := _line_about(story, path, file):
            subject = f"a line in {story.shown(path)}"
            yield Finding(subject, f"{story.shown(path)} still has a line about the instance", observed=line)


def _may_stay(path: str, file: FileInfo) -> bool:
    """The file of an flock cannot be removed safely, so tools leave it."""
    is_an_empty_lock = loss.is_pid_file_or_lock(path) and not file.size
    return is_an_empty_lock or loss.is_log(path) or "/.cache/" in path


def _line_about(story: Story, path: str, file: FileInfo) -> str | None:
    """A backup may name the instance. So may a history, which has times or goes on growing."""
    if file.text is None or file.is_binary or loss.is_housekeeping(path, file.size or 0):
        return None
    lines = [line for line in file.text.splitlines() if story.context.instances.is_named_in(story.name, line)]
    earlier = story.before.snapshot.files.get(path, file).text or ""
    has_grown = 0 < len(earlier) < len(file.text) and file.text.startswith(earlier)
    is_a_history = len(file.text.splitlines()) > 1 and all(noise.has_time(line) for line in lines)
    if not lines or is_a_history or (has_grown and story.destroys_its_instance):
        return None
    return story.context.redactor.brief(story.shown(lines[0]), LONGEST_LINE)


def _written_anywhere(story: Story) -> dict[str, FileInfo]:
    """On a disposable host, the files outside `state` that have been written since the story's set-up began."""
    context = story.context
    at_start = context.history.files_at_start
    if at_start is None:
        return {}
    ignored = [*context.tool.paths(story.profile.ignore, context.names), context.host.work, *NOT_KEPT]
    written = [
        path
        for path, version in context.host.agent.footprint()["files"].items()
        if version != at_start.get(path)
        and not any(is_at_or_below(path, top) or fnmatch.fnmatchcase(path, f"{top}*") for top in ignored)
    ]
    return context.host.agent.scan(written)
