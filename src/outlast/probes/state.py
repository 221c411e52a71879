"""The `unchanged` probe, and what it shares with the other probes that compare the whole host with a snapshot."""

from __future__ import annotations

import fnmatch
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable

from pydantic import Field

from outlast.context import diffs
from outlast.context.context import Context
from outlast.context.diffs import SINGULAR, Change
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.files.types import Glob, Many
from outlast.judge.files import question_about
from outlast.model.files import FileInfo
from outlast.model.processes import Process
from outlast.model.snapshots import PARTS, Part, Snapshot
from outlast.probes import file_changes, volume_files
from outlast.wording import counted

# A process that was told to end, or a daemon that is just letting go of its pipes, gets this long to do so.
SETTLE_S = 1.0
# Before a phase, the processes must have stayed the same for CALM_S. That is awaited for at most CALM_LIMIT_S.
CALM_S = 0.3
CALM_LIMIT_S = 3.0


class Comparing(SinceOptions):
    ignore: Many[Glob] = Field([], description="Patterns for paths, names and command lines to leave out.")

    def changes(self, context: Context, parts: Iterable[Part]) -> list[Change]:
        found = diffs.changes(context.baseline(self.since), context.now, parts)
        return self.without_ignored(context, _without_naps(found))

    def without_ignored(self, context: Context, found: list[Change]) -> list[Change]:
        if any(not pattern.strip("*") for pattern in self.ignore):
            raise Inconclusive("`ignore` leaves nothing to compare")
        patterns = [context.path(pattern) if pattern.startswith("~") else pattern for pattern in self.ignore]
        return [change for change in found if not _matches_any(change, patterns)]


def _without_naps(found: list[Change]) -> list[Change]:
    """A service that polls starts one `sleep` after another. One that has taken another's place is no change."""

    def nap(process: object) -> tuple[int, str] | None:
        if isinstance(process, Process) and posixpath.basename(process.line.partition(" ")[0]) == "sleep":
            return process.parent, process.line
        return None

    ended = Counter(nap(change.before) for change in found if change.after is None)
    begun = Counter(nap(change.after) for change in found if change.before is None)
    naps = {key for key in ended if key and ended[key] == begun[key]}
    return [change for change in found if nap(change.before or change.after) not in naps]


def _matches_any(change: Change, patterns: list[str]) -> bool:
    names = [change.name, *change.other_names]
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns for name in names)


def once_settled(context: Context, find_changes: Callable[[], list[Change]]) -> list[Change]:
    """If the only changes are processes and listeners that may be about to go, give them a moment."""

    def is_settled() -> bool:
        found = find_changes()
        if found and all(change.part in ("processes", "listeners") and change.after for change in found):
            context.look_again()
            return False
        return True

    context.wait_for(is_settled, SETTLE_S, poll=0.05)
    return find_changes()


class UnchangedOptions(Comparing):
    main = "parts"
    parts: Many[Part] = Field(list(PARTS), min_length=1, description="What to compare; by default, all.")
    unless_slow: bool = Field(
        False,
        description="With `since`: if `works` had to wait for an instance, compare with this phase's start instead.",
    )
    unless_open: bool = Field(
        False,
        description="Let a file change if a service that was already running has it open, unless it is the registry.",
    )

    def remember(self, context: Context) -> None:
        """Let an earlier command's stragglers end first, or their going would count as a change."""
        extras = context.now.extras
        context.trace_checks()
        if "processes" in self.parts and "calm" not in extras:
            _wait_for_calm(context)
            # What other probes remembered must be carried over to the newer snapshot.
            context.now.extras.update(extras, calm=True)
        if "volumes" in self.parts:
            volume_files.remember_for_changes(context)


def _wait_for_calm(context: Context) -> None:
    deadline = context.waiter.now() + CALM_LIMIT_S
    while context.waiter.now() < deadline:
        before = set(context.now.parts.get("processes", {}))
        if not before:
            return
        context.waiter.pause(CALM_S)
        context.look_again()
        if set(context.now.parts.get("processes", {})) == before:
            return


@probe("unchanged")
def unchanged(context: Context, options: UnchangedOptions) -> None:
    """Nothing differs in the state files, Docker objects, the data in volumes, processes and listeners.

    A log, whose lines all have a time, may be appended to or rotated, and a running service may write to its own
    volume. If other files have only grown, that is a question.
    """
    profile = context.tool.profile.file
    if options.parts == ["files"] and not profile.state and not profile.registry:
        raise NotApplicable(f"{profile.command} declares no state files")
    if options.unless_slow and context.instances.were_slow:
        context.note("the instance was slow to start, so what changed before it worked was not compared")
        options = options.model_copy(update={"since": None})
    registries = context.tool.registry_files(context.names)
    found = once_settled(
        context, lambda: file_changes.without_log_upkeep(context, options.changes(context, options.parts), registries)
    )
    found = [change for change in found if not _was_made_by_a_check(context, change)]
    if found and options.unless_open:
        found = _without_services_own_files(context, options, found)
    in_volumes = _changes_in_volumes(context, options) if "volumes" in options.parts else []
    everything = found + in_volumes
    if everything and all(_may_be_a_log(context, change, registries) for change in everything):
        things = [file_changes.thing_of(context, change) for change in everything]
        file_changes.ask_unless_waived(context, [question_about(thing, f"{thing} has grown") for thing in things])
    elif everything:
        first = everything[0]
        what = f"the {SINGULAR[first.part]} {context.short(first.name)}"
        subject = Subject(what, lambda snapshot: snapshot[first.part].get(first.key), options.since)
        raise Failed(
            f"{counted(len(everything), 'thing')} changed, starting with {what}",
            expected="no change",
            observed=context.show(everything),
            subject=subject if found else None,
            is_plain_harm=_has_a_loss(context, everything),
        )
    if "files" in options.parts:
        require_state_in_view(context)
    _require_something_compared(context, options)


def _changes_in_volumes(context: Context, options: UnchangedOptions) -> list[Change]:
    baseline = context.baseline(options.since)
    found = []
    for volume in sorted(baseline.volumes.keys() & context.now.volumes.keys()):
        if not any(fnmatch.fnmatchcase(volume, pattern) for pattern in options.ignore):
            changed = options.without_ignored(context, volume_files.changes(context, baseline, volume))
            found += volume_files.without_services_own(context, baseline, volume, changed)
    return found


def _was_made_by_a_check(context: Context, change: Change) -> bool:
    """Such as the bytecode that a profile's `works` has left. What `status` makes is the tool's doing."""
    return change.part == "files" and change.before is None and change.key in context.checks.made


def _may_be_a_log(context: Context, change: Change, registries: list[str]) -> bool:
    is_an_old_file = change.part == "files" and change.before is not None and change.key not in registries
    return is_an_old_file and file_changes.only_adds(context, change)


def _has_a_loss(context: Context, found: list[Change]) -> bool:
    losses = file_changes.comparison_of(context, [change for change in found if change.part == "files"]).losses
    return any(loss.lines and loss.fate in ("is gone", "was emptied") for loss in losses.values())


def _without_services_own_files(context: Context, options: UnchangedOptions, found: list[Change]) -> list[Change]:
    """A database writes its journal whenever it likes, so such a change cannot be laid to any command."""
    older = context.baseline(options.since).processes.keys() & context.now.processes.keys()
    held = context.host.agent.open_files([context.now.processes[key].pid for key in older])
    spared = set(held) - set(context.tool.registry_files(context.names))
    for change in found:
        if change.key in spared:
            context.note(f"{context.short(change.key)} changed, but a service has it open, so that was not counted")
    return [change for change in found if change.key not in spared]


def require_state_in_view(context: Context) -> None:
    """Raise Inconclusive if a mistake in the profile hides the tool's files, so that no change could have been seen."""
    tool, agent = context.tool, context.host.agent
    profile = tool.profile.file
    if not profile.state:
        return
    roots = tool.paths(profile.state, context.names)
    if not any(agent.exists(root) for root in roots):
        has_instance = any(file.data for file in context.now.registries.values()) or context.now.parts.get("containers")
        if has_instance:
            problem = f"an instance exists, but none of the profile's `state` does: {', '.join(profile.state)}"
            raise Inconclusive(f"{problem}; correct or remove it")
        context.note("no state file was compared, because none of the profile's `state` exists")
        return
    looks = [context.now, *context.snapshots.earlier]
    in_view = [file for snapshot in looks for path, file in snapshot.parts.get("files", {}).items() if file.sha256]
    if profile.ignore and not in_view:
        hides_a_root = any(agent.exists(root) and root not in context.now.files for root in roots)
        if hides_a_root or any(file.sha256 for file in agent.scan(roots).values()):
            raise Inconclusive("the profile's `ignore` leaves no file of its `state` to compare")


def _require_something_compared(context: Context, options: UnchangedOptions) -> None:
    if not options.ignore:
        return
    nothing = Snapshot.empty(context.now.boot)
    everything = diffs.changes(nothing, context.baseline(options.since), options.parts)
    things = [
        change for change in everything if not (isinstance(change.after, FileInfo) and change.after.kind == "directory")
    ]
    if things and not options.without_ignored(context, things):
        raise Inconclusive("`ignore` leaves nothing to compare")
