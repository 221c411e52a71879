"""Reading in a story's trace what the tool did wrong, and which of its processes did it.

A promise or a probe says what the user would see. A cause says why, such as: `destroy` renamed a draft over the
registry and never synced it. Each module here knows some kinds of mistake. For each kind it has one function, which is
given the `Evidence` and returns a `Blame`, or None.

These hold throughout:

- Nothing is guessed. A mistake in the trace is a cause only if the looks at the host tie it to this failure. A tool may
  leave many files unsynced, and only the one that the cut has harmed is named.
- A cause's kind and subject are the same on every run and build, so they make the id of a finding.
- A cause never changes a verdict.

`drawing` turns the same trace into the rows that a report shows.
"""

from __future__ import annotations

from outlast.causes import docker_calls, locks, writes
from outlast.causes.evidence import Blame, Evidence

# Where several fit, the earlier is the nearer cause.
KINDS = (
    locks.overtaken,
    writes.written_over,
    docker_calls.ignored_error,
    writes.written_in_place,
    writes.never_synced,
    writes.name_never_synced,
    locks.stale_lock,
    docker_calls.recorded_too_late,
    docker_calls.forgotten_too_early,
    docker_calls.no_restart_policy,
)


def find(evidence: Evidence) -> Blame | None:
    return next(filter(None, (kind(evidence) for kind in KINDS)), None)
