"""Reading in a verb's trace where a fault should hurt. A prediction only decides what is tried first."""

from __future__ import annotations

import dataclasses
import itertools
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from outlast.causes.syncs import NAMINGS, SAVED_WITH_THE_FILE
from outlast.context import file_names
from outlast.faults.points import API
from outlast.judge.noise import NAME
from outlast.model.commands import FILE_CHANGES
from outlast.model.holds import CREATE_CALL
from outlast.sweep.traces import REMOVALS, Call, Trace

MOST_OF_A_KIND = 3  # A verb that makes one mistake in a hundred files gets no more early scenarios than this for it.


class Prediction(NamedTuple):
    faults: tuple[str, ...]  # Each of these that fits the point should hurt.
    call: Call | None  # They are to strike here, or as shortly before as they can. With None, after the verb.
    subject: str  # Another verb's prediction with the same faults and subject is likely to be the same bug.


def predict(trace: Trace, registry: str | None) -> list[Prediction]:
    """`registry` is its path, as the profile writes it. The likeliest predictions come first."""
    kinds = [
        _never_synced(trace),
        _written_in_place(trace),
        _lock_that_a_crash_leaves(trace),
        _registry_at_risk(trace, registry),
        _name_never_synced(trace),
    ]
    return [prediction for kind in kinds for prediction in itertools.islice(kind, MOST_OF_A_KIND)]


def _matters(path: str) -> bool:
    return not file_names.is_housekeeping(path, 0)


def _never_synced(trace: Trace) -> Iterator[Prediction]:
    """What was last written to a file is not synced, neither under the name of its temporary file nor under its own."""
    unsynced: dict[str, Call] = {}
    for call in trace.calls:
        if call.kind in ("write", "allocate") and call.is_worth_a_fault and not call.is_synced:
            unsynced[call.subject] = call
        elif call.kind in ("fsync", *REMOVALS):
            unsynced.pop(call.subject, None)
        elif call.is_exchange:
            other_name = {call.subject: call.source, call.source: call.subject}
            unsynced = {other_name.get(path, path): write for path, write in unsynced.items()}
        elif call.source in unsynced:
            unsynced[call.subject] = unsynced.pop(call.source)
    for path, write in unsynced.items():
        if _matters(path) and not trace.is_synced_after(write, path):
            yield Prediction(("power-cut",), None, path)


def _written_in_place(trace: Trace) -> Iterator[Prediction]:
    """A file is emptied and written again, or grows under its own name. Either way, a part can pass for the whole."""
    writes = defaultdict(list)
    for call in trace.of_kind("write", "allocate", "msync"):
        if _matters(call.subject) and not trace.is_on_a_temporary_file(call):
            writes[call.subject].append(call)
    truncated = {call.subject for call in trace.of_kind("truncate")}
    for path in sorted(writes, key=lambda path: (path not in truncated, len(writes[path]) == 1)):
        first, *later = writes[path]
        yield Prediction(("kill", "kill-writer"), first if path in truncated or not later else later[0], path)


def _lock_that_a_crash_leaves(trace: Trace) -> Iterator[Prediction]:
    for call in trace.calls:
        if call.kind in REMOVALS and file_names.is_pid_file_or_lock(call.subject):
            yield Prediction(("kill", "kill-reuse-pids"), call, call.subject)


def _registry_at_risk(trace: Trace, registry: str | None) -> Iterator[Prediction]:
    """Docker acts before the record does; or a registry of all instances is read, and later written with no lock."""
    changes = [call for call in trace.of_kind(*FILE_CHANGES) if registry and call.subject.startswith(registry)]
    if registry is None or not changes:
        return
    made = next((call for call in trace.of_kind(API) if call.subject == CREATE_CALL), None)
    if made and made.place < changes[0].place:
        yield Prediction(("kill-after",), made, registry)
    if NAME in registry:
        return
    if made and made.place < changes[-1].place:
        yield Prediction(("race",), made, registry)
    if not any(
        _is_a_common_lock(call) for call in trace.calls if call.place < changes[0].place or call.kind in REMOVALS
    ):
        yield Prediction(("race",), changes[0], registry)


def _is_a_common_lock(call: Call) -> bool:
    """A lock of the instance's own does not keep another instance's command out."""
    return (call.kind == "flock" or file_names.is_pid_file_or_lock(call.subject)) and NAME not in call.subject


def _name_never_synced(trace: Trace) -> Iterator[Prediction]:
    """A new name, a removal or a change of mode is in no sync that follows."""
    for call in trace.of_kind(*NAMINGS, *SAVED_WITH_THE_FILE):
        for path in call.subjects:
            is_lasting = _matters(path) and not trace.is_on_a_temporary_file(dataclasses.replace(call, subject=path))
            saved_with = [] if call.kind == "chmod" else [posixpath.dirname(path)]
            saved_with += [path] if call.kind in SAVED_WITH_THE_FILE else []
            if is_lasting and not any(trace.is_synced_after(call, each) for each in saved_with):
                yield Prediction(("power-cut-all",), None, path)
