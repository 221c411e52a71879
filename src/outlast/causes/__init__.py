"""Why a scenario has failed.

A promise or a probe says what the user would see. A cause says why, such as: `destroy` renamed a temporary file over
the registry and never synced it. The trace and the looks at the host only give suspects, each with a cure. A suspect is
named as the cause once a replay with its cure has passed, and a cause never changes a verdict.

`files` and `commands` list the suspects, `narrowing` finds the fewest files that a cure needs, and
`player.cause_search` plays the replays. `drawing` turns the trace into the rows that a report shows.
"""

from __future__ import annotations

from outlast.causes import commands, files
from outlast.causes.evidence import Evidence
from outlast.causes.suspect import Suspect

# Where several cures would work, the earlier is the nearer cause. A restart policy also hides whatever else keeps
# the tool from starting a container, so it is last.
KINDS = (
    commands.overlapped,
    commands.went_on_after_an_error,
    files.not_synced,
    files.left_half_done,
    commands.left_containers,
    files.changed_in_the_recovery,
    commands.replaced_a_container,
    files.saved_only_at_shutdown,
    files.not_migrated,
    files.changed_by_a_verb,
    commands.no_restart_policy,
)


def suspects_in(evidence: Evidence) -> list[Suspect]:
    return [suspect for kind in KINDS for suspect in kind(evidence)]
