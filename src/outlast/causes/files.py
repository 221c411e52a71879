"""Suspects among the files that have changed, under `state` or anywhere else."""

from __future__ import annotations

import functools
import math
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping

from outlast.causes import syncs
from outlast.causes.evidence import Evidence, file_in, who, who_ran
from outlast.causes.suspect import Blame, Borrowing, Suspect
from outlast.context.curing import StateCopy
from outlast.context.timeline import Call, Run, Strike
from outlast.model.cures import Cure
from outlast.model.files import FileInfo, is_at_or_below

ATOMIC_WRITE = "Write a temporary file beside it, fsync that, rename it over the file, and fsync the folder."
MOST_NAMED = 3


def not_synced(evidence: Evidence) -> Iterator[Suspect]:
    strike = evidence.strike("cut", "deep cut")
    if strike is None:
        return
    before = evidence.calls_before(strike)
    # A file that has only been emptied has nothing for a sync to save.
    data = {
        path: calls
        for path, calls in syncs.unsynced_data(before).items()
        if any(call.traced.kind != "truncate" for call in calls)
    }
    names = syncs.unsynced_names(before) if strike.kind == "deep cut" else {}
    traced = {path for call in before for path in call.traced.paths}
    # A later change does not clear a file, since a new link to it is one. But one that came only later is no suspect.
    made = {call.traced.path for call in evidence.changes if call.traced.kind in ("create", "rename")}
    traced |= {path for path in made if not file_in(strike.after, path)}
    untraced = [path for path in evidence.changed_between(strike.phase_began, math.inf) if path not in traced]
    files = evidence.by_glob([*data, *names, *untraced])
    emptied = [path for path in data if (file := file_in(strike.after, path)) and not file.size]

    def blame(paths: list[str]) -> Blame:
        is_data = any(is_at_or_below(each, path) for each in (*data, *untraced) for path in paths)
        if len(paths) == 1 and paths[0] in names and not (is_data and paths[0] in data):
            return _name_never_synced(paths[0], names[paths[0]])
        return _never_synced(paths, data, strike)

    if files:
        yield Suspect(
            cure=Cure("keep" if strike.kind == "deep cut" else "sync"),
            kinds=("unsynced", "unsynced-folder") if names else ("unsynced",),
            blame=blame,
            identity=evidence.identity,
            files=files,
            likely=evidence.likeliest(files, emptied if len(emptied) == 1 else []),
        )


def _never_synced(paths: list[str], data: Mapping[str, list[Call]], strike: Strike) -> Blame:
    calls = [data[path][-1] for path in paths if path in data]
    them = "it" if len(paths) == 1 else "them"
    deed, cure = f"The tool wrote {_listed(paths)} and never synced {them}.", f"With an fsync of {them}"
    remedy = "Call fsync before saying that the work is done, and before anything relies on it."
    if len(paths) == 1 and calls and calls[0].traced.kind in ("rename", "link"):
        traced = calls[0].traced
        how = f"renamed {traced.source} to" if traced.kind == "rename" else "linked an unnamed file as"
        deed = f"{who(calls[0])} {how} {traced.path} and never synced {'it' if traced.path in paths else paths[0]}."
        draft = posixpath.basename(traced.source if traced.path in paths and traced.kind == "rename" else paths[0])
        cure = f"With an fsync of {draft} before the {traced.kind}"
        remedy = f"Call fsync on the file before the {traced.kind}, and on its folder afterwards."
    elif len(paths) == 1 and calls:
        deed = f"{who(calls[0])} wrote {paths[0]} and never synced it."
    if strike.kind == "deep cut":
        cure = f"With {_listed(paths)} kept through the cut, as by an fsync of {them} and of the folder"
    return Blame("unsynced", deed, cure, remedy, calls)


def _name_never_synced(path: str, call: Call) -> Blame:
    deeds = {"rename": "renamed a file to", "unlink": "removed", "rmdir": "removed", "chmod": "changed the mode of"}
    what = "it" if call.traced.kind == "chmod" else "the folder that holds it"
    return Blame(
        "unsynced-folder",
        f"{who(call)} {deeds.get(call.traced.kind, 'made')} {path} and never synced {what}.",
        "With that change kept through the cut, as by such an fsync",
        "Open the folder and call fsync on it, after each rename, creation or removal that has to last.",
        [call],
    )


def left_half_done(evidence: Evidence) -> Iterator[Suspect]:
    """A file was left half written, or a lock or a note of intent was left."""
    strike = evidence.strike("kill", "cut", "deep cut", "stop", "full disk", "refusal", "deceit")
    run = evidence.run_that_met(strike) if strike else None
    if not strike or not run:
        return
    after = strike.after if strike.kind in ("cut", "deep cut", "stop") else run.after
    held = [strike.held.path] if strike.held else []

    def blame(paths: list[str]) -> Blame:
        calls = _changes_to(paths, run, evidence)
        start = f"{who_ran(run)} {'met a fault' if run.succeeded else 'did not finish'}"
        is_in_place = len(paths) == 1 and any(call.traced.kind in ("truncate", "write") for call in calls)
        if not any(file_in(run.before, path) for path in paths):
            deed = f"{start}, and left {_listed(paths)} behind, which later commands took at face value."
            remedy = "Give a file its real name only once it is whole, and lock with flock, which ends with its holder."
            return Blame("half-done", deed, f"With {_that(paths)} removed", remedy, calls[:1])
        if is_in_place:
            deed, remedy = f"{start} as it wrote {paths[0]} in place, with no temporary file.", ATOMIC_WRITE
        else:
            deed = f"{start}, and had changed {_listed(paths)} in a way from which no later command recovered."
            remedy = "Make that change last, or have the next command finish or undo the work that was begun."
        return Blame("half-done", deed, f"With {_that(paths)} put back", remedy, calls[-1:])

    yield from _undoing(evidence, [run], evidence.changed_by(run, after), "half-done", blame, held)


def changed_in_the_recovery(evidence: Evidence) -> Iterator[Suspect]:
    yield from _changed_by(evidence, evidence.recovery())


def changed_by_a_verb(evidence: Evidence) -> Iterator[Suspect]:
    """These runs have ended well, before the fault if there was one."""
    if "finished" in evidence.promises:
        return  # If the verb's work is undone, there is nothing left for the fault to undo, so that cure always passes.
    timeline = evidence.timeline
    last = timeline.strikes[-1] if timeline.strikes else None
    runs = [run for run in timeline.runs[: last.runs_before if last else None] if run.succeeded]
    # To undo the making of an instance leaves nothing to fail.
    runs = [run for run in runs if run.phase == (last or timeline).phase and run.verb != "create"]
    yield from _changed_by(evidence, runs)


def _changed_by(evidence: Evidence, runs: list[Run]) -> Iterator[Suspect]:
    for verb in dict.fromkeys(run.verb for run in runs):
        own = [run for run in runs if run.verb == verb]
        paths = [
            path for run in own for path in evidence.changed_by(run) if file_in(run.before, path) or verb == "status"
        ]
        yield from _undoing(evidence, own, paths, "overwritten", functools.partial(_written_over, evidence, own), [])


def _written_over(evidence: Evidence, runs: list[Run], paths: list[str]) -> Blame:
    calls = [call for run in runs for call in _changes_to(paths, run, evidence)][:1]
    is_gone = any(file_in(run.before, paths[0]) and not file_in(run.after, paths[0]) for run in runs)
    return Blame(
        "overwritten",
        f"{who(calls[0]) if calls else who_ran(runs[0])} {'removed' if is_gone else 'changed'} {_listed(paths)}.",
        f"With {_that(paths)} put back afterwards",
        "Change only what the command was asked to change, and keep all that later commands need.",
        calls,
    )


def _undoing(
    evidence: Evidence,
    runs: list[Run],
    paths: Iterable[str],
    kind: str,
    blame: Callable[[list[str]], Blame],
    likely: list[str],
) -> Iterator[Suspect]:
    verb, is_struck = runs[0].verb, kind == "half-done"
    cure = Cure("undo", verb=verb, runs_before=evidence.runs_before(runs[0]), onward=len(runs) > 1)
    if verb == "status" and not is_struck:
        cure = Cure("undo", verb=verb, runs_before=-1, onward=True)  # `works` has run it in the set-up too.
    if files := evidence.by_glob(paths):
        yield Suspect(
            cure=cure,
            kinds=(kind,),
            blame=blame,
            identity=evidence.identity,
            subject="" if is_struck else f"by {verb}",
            files=files,
            likely=evidence.likeliest(files, likely),
        )


def saved_only_at_shutdown(evidence: Evidence) -> Iterator[Suspect]:
    def blame(paths: list[str]) -> Blame:
        return Blame(
            "saved-at-shutdown",
            f"The tool brings {_listed(paths)} up to date only when the machine is shut down cleanly.",
            f"With {_that(paths)} as a clean shutdown leaves it",
            "Save the state each time that it changes, because no program is told of a crash.",
        )

    if evidence.strike("cut", "deep cut", "stop"):
        borrowing = Borrowing(Cure("clean shutdown"), lambda copy: evidence.by_glob(_unlike(copy.earlier, copy.files)))
        yield _lent(evidence, Cure("lend at boot"), "saved-at-shutdown", blame, borrowing)


def not_migrated(evidence: Evidence) -> Iterator[Suspect]:
    upgrade = next((each for each in evidence.timeline.strikes if each.kind == "upgrade"), None)
    if upgrade is None or upgrade.after is None:
        return
    old = upgrade.after.parts.get("files", {})

    def files_in(copy: StateCopy) -> dict[str, str]:
        return evidence.by_glob(_unlike(old, copy.files))

    def blame(paths: list[str]) -> Blame:
        how = "writes otherwise" if paths[0] in old else "never made"
        return Blame(
            "not-migrated",
            f"The new release relies on {_listed(paths)}, which the previous release {how}.",
            f"With {_that(paths)} as the new release makes it",
            "Bring an older instance up to date when it is first used, or do without what it lacks.",
        )

    yield _lent(evidence, Cure("lend at upgrade"), "not-migrated", blame, Borrowing(Cure("new install"), files_in))


def _lent(evidence: Evidence, cure: Cure, kind: str, blame: Callable[[list[str]], Blame], how: Borrowing) -> Suspect:
    return Suspect(cure=cure, kinds=(kind,), blame=blame, identity=evidence.identity, borrowing=how)


def _unlike(old: Mapping[str, FileInfo], new: Mapping[str, FileInfo]) -> list[str]:
    def content(file: FileInfo | None) -> object:
        return file and (file.kind, file.sha256, file.target)

    paths = old.keys() | new.keys()
    return [path for path in paths if content(old.get(path)) != content(new.get(path))]


def _changes_to(paths: list[str], run: Run, evidence: Evidence) -> list[Call]:
    return [call for call in evidence.changes if call.run is run and call.traced.path in paths]


def _listed(paths: list[str]) -> str:
    if len(paths) > MOST_NAMED:
        names = ", ".join(map(posixpath.basename, paths)) if len(paths) <= 2 * MOST_NAMED else ""
        folder = posixpath.join(posixpath.commonpath(paths), "")  # With its slash, HOME is shown as `~/`.
        return f"{len(paths)} files under {folder}{f' ({names})' if names else ''}"
    return " and ".join(paths)


def _that(paths: list[str]) -> str:
    return "that" if len(paths) == 1 else "those"
