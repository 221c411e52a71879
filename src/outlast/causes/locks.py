"""Mistakes in how commands keep out of each other's way."""

from __future__ import annotations

import posixpath

from outlast.causes.evidence import Blame, Evidence, who, who_ran
from outlast.context import file_names

REFUSING_PROMISES = ("rerun", "status", "works", "recovers", "destroy", None)


def overtaken(evidence: Evidence) -> Blame | None:
    strike = evidence.strike("overtaking")
    if strike is None or strike.run is None or evidence.timeline.runs[-1] is strike.run:
        return None
    first = strike.run
    second = evidence.timeline.runs[evidence.timeline.runs.index(first) + 1]
    resumed = [call for call in evidence.calls if call.run is first and call.place >= strike.place]
    between = [call for call in evidence.calls if call.run is second]
    if not strike.has_let_the_rival_finish or not between:
        return None
    theirs = {path for call in evidence.changes if call.run is second for path in call.traced.paths}
    contested = theirs & evidence.named_files
    if clash := next((call for call in resumed if contested.intersection(call.traced.paths)), None):
        path = min(contested.intersection(clash.traced.paths))
        sentence = f"{who(clash)} wrote {path} over what another `{second.verb}` had put there meanwhile, with no lock."
        remedy = "Take a lock, as with flock, before reading the file, and keep it until the new one is in place."
        return evidence.blame("lost-update", path, sentence, remedy, clash)
    if evidence.promise == "order":
        sentence = (
            f"{who_ran(first, evidence.calls)} held no lock that kept `{second.verb}` out of its instance, "
            f"so that ran to its end in the middle of `{first.verb}`."
        )
        remedy = "Have each verb that changes an instance hold that instance's lock from its first read to its end."
        return evidence.blame("no-lock", " and ".join(sorted([first.verb, second.verb])), sentence, remedy, between[0])
    return None


def stale_lock(evidence: Evidence) -> Blame | None:
    """A lock is to blame only if it is still there, and the tool itself then speaks of a lock."""
    strike = evidence.strike("kill", "cut", "deep cut")
    if strike is None or evidence.promise not in REFUSING_PROMISES:
        return None
    touched = [*evidence.calls_before(strike), *filter(None, [evidence.held_call(strike)])]
    # A file that is only there to be locked is created too, but the kernel drops that lock.
    written = {call.traced.path for call in touched if call.traced.kind == "write"}
    flocked = {call.traced.path for call in touched if call.traced.kind == "flock"} - written
    for call in touched:
        path = call.traced.path
        if call.traced.kind in ("flock", "fsync") or not file_names.is_pid_file_or_lock(path) or path in flocked:
            continue
        is_spoken_of = posixpath.basename(path) in evidence.said or "lock" in evidence.said.lower()
        is_a_folder_of_locks = any(posixpath.dirname(other.traced.path) == path for other in touched)
        if is_spoken_of and not is_a_folder_of_locks and path in evidence.context.host.agent.scan([path]):
            sentence = (
                f"{who(call)} took the lock {path} by making it, and no later command saw that its holder was dead."
            )
            remedy = "Lock with flock, which the kernel drops when its holder dies."
            return evidence.blame("stale-lock", path, sentence, remedy, call)
    return None
