"""The files in volumes, which snapshots do not hold. Each goes by "VOLUME/path".

A running service writes to its volume whenever it likes, and such a change is no command's doing. It is taken for the
service's own if that file goes on changing while no command runs, or if two of these three signs agree:

- The change only adds to what was there.
- Other files in the volume go on changing.
- The engine has seen nobody run a program in a container, or copy files into one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from outlast.context import diffs, volumes
from outlast.context.context import Context
from outlast.context.diffs import Change
from outlast.model.files import FileInfo
from outlast.model.snapshots import Snapshot
from outlast.probes.file_changes import only_adds, without_log_upkeep

WATCH_S = 5.0  # A service has this long to show that it writes by itself.
POLL_S = 0.25
REACHING_IN = ("exec_create", "extract-to-dir", "start")


def read(context: Context, volume: str) -> dict[str, FileInfo]:
    files = volumes.files_in(context, context.now.volumes[volume])
    return {f"{volume}/{path}": file for path, file in files.items()}


def remember(context: Context, names: Iterable[str]) -> None:
    extras = context.now.extras
    for volume in names:
        if ("files in", volume) not in extras:
            extras["files in", volume] = read(context, volume)


def remembered(snapshot: Snapshot, volume: str) -> dict[str, FileInfo] | None:
    return snapshot.extras.get(("files in", volume))


def remember_for_changes(context: Context) -> None:
    now = context.now
    if now.has("volumes") and now.volumes and "reached in" not in now.extras:
        remember(context, now.volumes)
        now.extras["reached in"] = _times_reached_in(context)


def changes(context: Context, baseline: Snapshot, volume: str) -> list[Change]:
    """What has changed in the volume, apart from the upkeep of logs."""
    before = remembered(baseline, volume)
    if before is None:
        context.note(f"the data in {volume} was not compared; call `scenario.watch` before that phase")
        return []
    return without_log_upkeep(context, diffs.file_changes(before, read(context, volume)))


def without_services_own(context: Context, baseline: Snapshot, volume: str, found: list[Change]) -> list[Change]:
    users = [container for container in baseline.containers.values() if volume in container.mount_sources]
    if not found or not any(container.state == "running" for container in users):
        return found
    was_left_alone = not _times_reached_in(context) - baseline.extras.get("reached in", Counter())
    first_look = read(context, volume)
    still_changing: set[str] = set()

    def is_services_own(change: Change) -> bool:
        signs = (only_adds(context, change), bool(still_changing), was_left_alone)
        return change.key in still_changing or sum(signs) >= 2

    def are_all_explained() -> bool:
        later = without_log_upkeep(context, diffs.file_changes(first_look, read(context, volume)))
        still_changing.update(change.key for change in later)
        return all(map(is_services_own, found))

    context.wait_for(are_all_explained, WATCH_S, POLL_S)
    if any(map(is_services_own, found)):
        context.note(f"a service writes to the volume {volume} by itself, so not every change there was counted")
    return [change for change in found if not is_services_own(change)]


def _times_reached_in(context: Context) -> Counter[int]:
    events = context.host.engine.events()
    return Counter(event.time for event in events if event.kind == "container" and event.action.startswith(REACHING_IN))
