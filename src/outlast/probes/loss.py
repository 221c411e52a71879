"""The `nothing-lost` probe."""

from __future__ import annotations

from collections.abc import Iterator

from pydantic import Field

from outlast.context import volumes
from outlast.context.context import Context
from outlast.context.loss import losses
from outlast.context.vocabulary.options import InstanceOptions, SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.model.files import FileInfo
from outlast.model.snapshots import Snapshot
from outlast.probes.state import require_state_in_view
from outlast.wording import counted


class NothingLostOptions(InstanceOptions, SinceOptions):
    only_gone: bool = Field(False, description="Let an emptied file pass, which a service may yet write again.")

    def remember(self, context: Context) -> None:
        context.instance(self.name)
        now = context.now
        if context.tool.profile.file.containers and now.has("volumes"):
            for volume in volumes.names_of(context, self.name, now):
                if ("volume", volume, None) not in now.extras:
                    now.extras["volume", volume, None] = volumes.read(context.host, volume, volume)


@probe("nothing-lost")
def nothing_lost(context: Context, options: NothingLostOptions) -> str:
    """No state file and no file in the instance's volumes is gone or emptied. Pid files, locks and sockets may go."""
    baseline = context.baseline(options.since)
    profile = context.tool.profile.file
    volume_names = volumes.names_of(context, options.name, baseline) if profile.containers else []
    if not profile.state and not profile.registry and not volume_names:
        raise NotApplicable(f"{context.tool.name} has no state files and no volume")

    state_files = _state_files_to_keep(context, baseline)
    lost = list(losses(state_files, context.now.files, options.only_gone))
    problems = [f"{context.short(path)} {how}" for path, how in lost]
    for volume in volume_names:
        problems += _losses_in_volume(context, baseline, volume, options.only_gone)
    if problems:
        subject = _subject(context, lost[0], state_files, options.since) if lost else None
        raise Failed(problems[0], expected="nothing lost", observed="\n".join(problems), subject=subject)
    require_state_in_view(context)
    return f"compared {counted(len(state_files), 'state path')} and {counted(len(volume_names), 'volume')}"


def _subject(context: Context, loss: tuple[str, str], files: dict[str, FileInfo], since: str | None) -> Subject:
    path, _ = loss

    def is_lost(snapshot: Snapshot) -> bool:
        return loss in losses({path: files[path]}, snapshot.files)

    return Subject(context.short(path), is_lost, since, change="lost")


def _state_files_to_keep(context: Context, baseline: Snapshot) -> dict[str, FileInfo]:
    """What the tool wrote between the baseline and a power cut must last too."""
    before_boot = context.snapshots.before_boot
    if before_boot and before_boot.taken > baseline.taken:
        return before_boot.files | baseline.files
    return baseline.files


def _losses_in_volume(context: Context, baseline: Snapshot, volume: str, only_gone: bool) -> Iterator[str]:
    before = baseline.extras.get(("volume", volume, None))
    if before is None:
        raise Inconclusive(f"the data in {volume} was not remembered; call `scenario.watch` before that phase")
    if volume not in context.now.volumes:
        yield f"the volume {volume} is gone"
        return
    for path, how in losses(before, volumes.read(context.host, volume, volume), only_gone):
        yield f"{path.removeprefix(f'{volume}/')} in the volume {volume} {how}"
