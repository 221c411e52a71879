"""Mistakes in how a file is written."""

from __future__ import annotations

from outlast.causes import syncs
from outlast.causes.evidence import Blame, Evidence, file_in, who
from outlast.context.timeline import Call, Run, Strike
from outlast.judge import entries
from outlast.model.files import is_at_or_below
from outlast.model.registry import Damaged, Entry

ATOMIC_WRITE = "Write a draft beside it, fsync the draft, rename it over the file, and fsync the folder."
HARMFUL_DEEDS = {"rename": "renamed a new file over", "unlink": "removed", "chmod": "changed the mode of"}
READING_VERBS = ("status", "start")


def never_synced(evidence: Evidence) -> Blame | None:
    strike = evidence.strike("cut", "deep cut")
    if strike is None:
        return None
    unsynced = syncs.unsynced_data(evidence.calls_before(strike))
    harmed = [path for path in unsynced if evidence.is_named(path)] or [
        path
        for path in unsynced
        if evidence.is_unreadable(path, strike.after) and evidence.is_still_damaged(path, strike.after)
    ]
    if not harmed:
        return None
    # Of a registry that is a folder, or that has a backup, the part that is empty is the one to name.
    path = next((path for path in harmed if evidence.is_unreadable(path, strike.after)), harmed[0])
    calls = unsynced[path]
    last = calls[-1]
    if last.traced.kind == "link":
        sentence = f"{who(last)} linked an unnamed file as {path} and never synced it."
        remedy = "Call fsync on the file before the link, and on its folder after the link."
    elif last.traced.is_exchange:
        sentence = f"{who(last)} exchanged a draft with {path} and never synced it."
        remedy = "Call fsync on the draft before the exchange, and on its folder after the exchange."
    elif last.traced.kind == "rename":
        sentence = f"{who(last)} renamed {last.traced.source} over {last.traced.path} and never synced it."
        remedy = "Call fsync on the draft before the rename, and on its folder after the rename."
    else:
        sentence = f"{who(last)} wrote {path} and never synced it."
        remedy = f"Call fsync on the file before saying that the work is done. Better still: {ATOMIC_WRITE.lower()}"
    return evidence.blame("unsynced", path, sentence, remedy, last)


def name_never_synced(evidence: Evidence) -> Blame | None:
    strike = evidence.strike("deep cut")
    if strike is None:
        return None
    before = evidence.calls_before(strike)
    named = set(filter(evidence.is_named, {path for call in before for path in call.traced.paths}))
    for path, call in syncs.unsynced_names(before).items():
        if call.traced.kind == "chmod":
            if path in named:
                sentence = f"{who(call)} changed the mode of {path} and never synced it."
                return evidence.blame("unsynced", path, sentence, "Call fsync on the file after the change.", call)
        elif any(is_at_or_below(each, path) for each in named):
            deed = {"rename": "renamed a draft to", "unlink": "removed", "rmdir": "removed"}.get(
                call.traced.kind, "made"
            )
            sentence = f"{who(call)} {deed} {path} and never synced the folder that holds it."
            remedy = "Open the folder and call fsync on it, after each rename, creation or removal that has to last."
            return evidence.blame("unsynced-folder", path, sentence, remedy, call)
    return None


def written_in_place(evidence: Evidence) -> Blame | None:
    strike = evidence.strike("kill", "cut", "deep cut", "full disk")
    if strike is None:
        return None
    for call, run in _interrupted_writes(evidence, strike):
        path = call.traced.path
        after = run.after if strike.kind == "full disk" else strike.after
        if evidence.is_named(path) or evidence.is_still_damaged(path, after):
            own = [each for each in evidence.changes if each.run is run and each.traced.path == path]
            emptying = next((each for each in own if each.traced.kind == "truncate"), None)
            if emptying and file_in(run.before, path):
                sentence = f"{who(call)} emptied {path} and wrote it again in place, with no draft."
            else:
                sentence = f"{who(call)} wrote {path} under its own name, so a part of it passed for the whole."
            return evidence.blame("in-place", path, sentence, ATOMIC_WRITE, emptying or call)
    return None


def _interrupted_writes(evidence: Evidence, strike: Strike) -> list[tuple[Call, Run]]:
    """The write that the fault came before, and those that a full disk has left unreadable."""
    held = evidence.held_call(strike)
    found = [held] if held and held.traced.kind in ("write", "allocate") else []
    # A call that is held may still be made, if the signal is one that the process can handle.
    if held and held.traced.kind == "truncate" and strike.kind == "kill":
        found += [held] if evidence.is_unreadable(held.traced.path, strike.after) else []
    if strike.kind == "full disk":
        found += [
            call
            for call in evidence.changes
            if call.place >= strike.place and call.traced.kind in ("write", "allocate", "truncate")
            if evidence.is_unreadable(call.traced.path, call.run.after)
            and not evidence.is_unreadable(call.traced.path, call.run.before)
        ]
    return [(call, call.run) for call in found]


def written_over(evidence: Evidence) -> Blame | None:
    """A command that no fault touched has changed what was not its to change."""
    for call in evidence.changes:
        run, path = call.run, next(filter(evidence.is_named, call.traced.paths), None)
        if path and _was_left_alone(evidence, run, path) and (harm := _harm(evidence, run, path)):
            deed = HARMFUL_DEEDS.get(call.traced.kind, "wrote over")
            words, remedy = harm
            sentence = f"{who(call)} {deed} {path}{words}."
            return evidence.blame("overwritten", f"{path} by {run.verb}", sentence, remedy, call)
    return None


def _was_left_alone(evidence: Evidence, run: Run, path: str) -> bool:
    """If a fault has struck the run, or had already harmed the file, then that is nearer to the cause."""
    # A failure names a file without its ids, so it may be about another instance's file of that name.
    alike = {path, *evidence.named_files}
    for strike in evidence.timeline.strikes:
        was_emptied = any(evidence.is_unreadable(each, strike.after) for each in alike)
        was_harmed = was_emptied or not file_in(strike.after, path)
        if strike.run is run or (strike.kind != "other" and strike.phase == run.phase and was_harmed):
            return False
    return run.after is not None and not (evidence.strike("full disk") and evidence.is_unreadable(path, run.after))


def _harm(evidence: Evidence, run: Run, path: str) -> tuple[str, str] | None:
    """Return the end of a sentence on what the run has done to the file, and the remedy."""
    assert run.after
    old, new = file_in(run.before, path), file_in(run.after, path)
    if old is None or old == new:
        return None
    keep = "Change only what the command was asked to change, and keep a record even if its instance cannot be found."
    if not evidence.is_the_registry(path):
        is_not_its_own = run.verb in READING_VERBS or evidence.promise == "neighbour"
        return (", which was not its to change", keep) if is_not_its_own else None
    before, after = evidence.entries(run.before), evidence.entries(run.after)
    if any(isinstance(state, Damaged) for state in before.values()):
        remedy = (
            "Treat a file that cannot be parsed as an error and not as empty, and leave it as it is or set it aside."
        )
        return ", which was damaged and could still have been repaired", remedy
    for name, entry in before.items():
        if isinstance(entry, Entry) and (name != run.instance or run.verb in READING_VERBS):
            now = after.get(name)
            if not isinstance(now, Entry):
                return f", and left out the entry of {name}", keep
            if (
                evidence.breach
                and evidence.subject.startswith("the field ")
                and entries.changes(entry, now, may_gain=True)
            ):
                return f", and changed the entry of {name}", keep
    return None
