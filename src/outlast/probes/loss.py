"""The `nothing-lost` probe."""

from __future__ import annotations

import posixpath
import re

from pydantic import Field

from outlast.context import volumes
from outlast.context.context import Context
from outlast.context.loss import holds_lasting_data, losses
from outlast.context.vocabulary.options import InstanceOptions, SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.model.files import FileInfo
from outlast.model.snapshots import Snapshot
from outlast.probes import volume_files
from outlast.probes.state import require_state_in_view
from outlast.wording import counted


class NothingLostOptions(InstanceOptions, SinceOptions):
    only_gone: bool = Field(False, description="Let an emptied file pass, which a service may yet write again.")

    def remember(self, context: Context) -> None:
        context.instance(self.name)
        now = context.now
        if context.tool.profile.file.containers and now.has("volumes"):
            volume_files.remember(context, volumes.names_of(context, self.name, now))


@probe("nothing-lost")
def nothing_lost(context: Context, options: NothingLostOptions) -> str:
    """No state file and no file in the instance's volumes is gone or emptied.

    Logs, pid files, locks and sockets may go, and data may move to other files.
    """
    baseline = context.baseline(options.since)
    profile = context.tool.profile.file
    volume_names = volumes.names_of(context, options.name, baseline) if profile.containers else []
    if not profile.state and not profile.registry and not volume_names:
        raise NotApplicable(f"{context.tool.name} has no state files and no volume")

    state_files = _state_files_to_keep(context, baseline)
    gone_volumes = [volume for volume in volume_names if volume not in context.now.volumes]
    before, after = dict(state_files), dict(context.now.files)
    for volume in volume_names:
        if volume not in gone_volumes:
            before |= _remembered(baseline, volume)
            after |= volume_files.read(context, volume)

    missing = list(losses(before, after, options.only_gone))
    lost = [(path, how) for path, how in missing if how != "is gone" or not _successor(path, before, after)]
    problems = [f"{_shown(context, path)} {how}" for path, how in lost]
    problems += [f"the volume {volume} is gone" for volume in gone_volumes]
    if problems:
        is_in_state = lost and lost[0][0] in state_files
        raise Failed(
            problems[0],
            expected="nothing lost",
            observed="\n".join(problems),
            subject=_subject(context, lost[0], state_files, options.since) if is_in_state else None,
            is_plain_harm=True,
        )
    if missing:
        path, _ = missing[0]
        raise Inconclusive(
            f"{_shown(context, path)} is gone, and its data may have moved to {_successor(path, before, after)}; "
            "in place of this probe, read the data back, as in `command: {verb: VERB, contains: TEXT}`"
        )
    require_state_in_view(context)
    return f"compared {counted(len(state_files), 'state path')} and {counted(len(volume_names), 'volume')}"


def _subject(context: Context, loss: tuple[str, str], files: dict[str, FileInfo], since: str | None) -> Subject:
    path, _ = loss

    def is_lost(snapshot: Snapshot) -> bool:
        return loss in losses(files, snapshot.files)

    return Subject(context.short(path), is_lost, since, change="lost")


def _state_files_to_keep(context: Context, baseline: Snapshot) -> dict[str, FileInfo]:
    """What the tool wrote between the baseline and a power cut must last too."""
    before_boot = context.snapshots.before_boot
    if before_boot and before_boot.taken > baseline.taken:
        return before_boot.files | baseline.files
    return baseline.files


def _remembered(baseline: Snapshot, volume: str) -> dict[str, FileInfo]:
    files = volume_files.remembered(baseline, volume)
    if files is None:
        raise Inconclusive(f"the data in {volume} was not remembered; call `scenario.watch` before that phase")
    return files


def _successor(path: str, before: dict[str, FileInfo], after: dict[str, FileInfo]) -> str | None:
    """The name of a new file that is numbered in the same series. A store that compacts itself leaves one."""

    def series(of: str) -> tuple[str, str]:
        folder, name = posixpath.split(of)
        return folder, re.sub(r"\d+", "0", re.sub(r"\.[a-z]+$", "", name))

    for other, file in after.items():
        if other not in before and holds_lasting_data(other, file) and series(other) == series(path):
            return posixpath.basename(other) if "0" in series(path)[1] else None
    return None


def _shown(context: Context, path: str) -> str:
    if path.startswith("/"):
        return context.short(path)
    volume, _, inner = path.partition("/")
    return f"{inner} in the volume {volume}"
