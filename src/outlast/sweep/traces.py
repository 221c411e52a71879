"""A verb's trace, in the terms that hold from one run to the next."""

from __future__ import annotations

import dataclasses
import fnmatch
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from outlast.context import file_names
from outlast.faults.points import API
from outlast.judge import noise
from outlast.judge.noise import NAME
from outlast.model.commands import FILE_CHANGES, SYNCS
from outlast.model.events import Recorded
from outlast.model.traces import Traced
from outlast.redact import ANY_MASK
from outlast.sweep.target import NEIGHBOUR_NAME

# This stands for a Docker id or a secret until a pattern is made, because a `*` would be escaped. No call has it.
ANY_ID = "\0"
REMOVALS = ("unlink", "rmdir")
LEAVE_NO_TEXT = (*REMOVALS, "chmod", "truncate")
FILLINGS = ("write", "allocate", "truncate", "mmap")
# No tool is expected to doubt these. Docker's client is left out because its faults are those of the API.
TRUSTED_PROGRAMS = re.compile(
    r"(ba|da|z|busybox)?sh|busybox|python[\d.]*|node(js)?|perl|ruby|env|sudo|docker(-compose|-cred.*)?|\[|test|true|false"
    r"|[gm]?awk|basename|cat|chmod|chown|cmp|cp|cut|date|dd|diff|dirname|echo|expr|find|flock|getent|[ef]?grep|head"
    r"|hostname|id|install|jq|kill|ln|ls|mkdir|mktemp|mv|nohup|od|printenv|printf|readlink|realpath|rm|rmdir|sed|seq"
    r"|setsid|sha\d+sum|md5sum|sleep|sort|stat|sync|tail|tee|timeout|touch|tr|uname|uniq|wc|which|whoami|xargs|yq"
)


@dataclass(frozen=True)
class Call:
    place: int  # This many calls come before it.
    kind: str
    subject: str  # This is a path or an API call, without the instance's name, HOME or any Docker id.
    program: str
    in_daemon: bool
    source: str = ""  # This is as in `Traced`, and so are `is_synced`, `is_exchange` and `size`.
    is_ignored: bool = False  # The profile says to ignore this path.
    is_synced: bool = False
    is_exchange: bool = False
    size: int = 0
    is_preparation: bool = False  # A fault here would show no more than one at a call near it.

    @property
    def subjects(self) -> tuple[str, ...]:
        """What it changes. A trap on either side of an exchange catches it."""
        return (self.subject, self.source) if self.is_exchange else (self.subject,)

    @property
    def is_worth_a_fault(self) -> bool:
        """A daemon may write its log, or serve the neighbour, whether or not the verb runs."""
        is_unrelated = self.in_daemon and (file_names.is_log(self.subject) or NEIGHBOUR_NAME in self.subject)
        return self.kind in (API, *FILE_CHANGES) and not (self.is_ignored or self.is_preparation or is_unrelated)


class Trace:
    def __init__(self, recorded: Recorded) -> None:
        self.calls = [_parse(place, traced, recorded) for place, traced in enumerate(recorded.trace)]
        # Each has the place of the last such call on a path.
        self._gone_at = {path: call.place for call in self.calls for path in _taken_away(call)}
        self._synced_at = {call.subject: call.place for call in self.calls if call.kind == "fsync"}
        self._all_synced_at = max((call.place for call in self.calls if call.kind in ("sync", "syncfs")), default=-1)
        self.dying_of_ctrl_c = {place for place, traced in enumerate(recorded.trace) if traced.dies_of_ctrl_c}
        self.last_place_with_no_pid = _last_place_with_no_pid(recorded.trace)
        for call in list(self._preparations()):
            self.calls[call.place] = dataclasses.replace(call, is_preparation=True)

    def of_kind(self, *kinds: str) -> Iterator[Call]:
        """The calls that are worth a fault."""
        return (call for call in self.calls if call.kind in kinds and call.is_worth_a_fault)

    def is_on_a_temporary_file(self, call: Call) -> bool:
        """Whether its file, or a folder above that, is later renamed or removed."""
        path = call.subject
        while "/" in path.strip("/"):
            if self._gone_at.get(path, -1) > call.place:
                return True
            path = posixpath.dirname(path)
        return False

    def continues_a_write(self, call: Call) -> bool:
        """Whether the call is a write, and the same writer has just written the same file with no sync."""
        if call.kind != "write" or call.place == 0:
            return False
        earlier = self.calls[call.place - 1]
        is_alike = all(getattr(earlier, each) == getattr(call, each) for each in ("kind", "subject", "in_daemon"))
        return is_alike and earlier.is_worth_a_fault and not earlier.is_synced

    def is_synced_after(self, call: Call, path: str) -> bool:
        return max(self._synced_at.get(path, -1), self._all_synced_at) > call.place

    def _preparations(self) -> Iterator[Call]:
        """These create a file that is then filled, set a temporary file's mode or size, or set up an exec."""
        still_empty: dict[str, Call] = {}
        for call in self.calls:
            if call.kind == "create":
                still_empty[call.subject] = call
            elif call.kind in FILLINGS and call.subject in still_empty:
                yield still_empty.pop(call.subject)
            for path in _taken_away(call):
                still_empty.pop(path, None)
            if call.kind in ("chmod", "allocate") and self.is_on_a_temporary_file(call):
                yield call
            if call.kind == API and call.subject.endswith("/exec"):
                yield call


def _last_place_with_no_pid(trace: list[Traced]) -> int:
    """What a call has put into a file is seen only at the command's next change to a file."""
    place = len(trace)
    for each, traced in reversed(list(enumerate(trace))):
        if traced.kind in FILE_CHANGES and not traced.in_daemon:
            if not traced.follows_a_pid:
                return place if traced.kind in LEAVE_NO_TEXT else each
            place = each
    return place


def _taken_away(call: Call) -> list[str]:
    """The paths whose files it moves or removes."""
    if call.kind in REMOVALS or call.is_exchange:
        return list(call.subjects)
    return [call.source] if call.source else []


def _parse(place: int, traced: Traced, recorded: Recorded) -> Call:
    """A call is either an HTTP request, as in `POST /containers/create`, or a system call's kind and its path."""
    line = ANY_MASK.sub(ANY_ID, traced.call)
    kind, _, path = line.partition(" ")
    if kind.isupper():
        return Call(place, API, noise.mask_ids(line.replace(recorded.instance, NAME), ANY_ID), traced.program, False)
    is_ignored = kind not in SYNCS and any(
        fnmatch.fnmatchcase(path, pattern) or fnmatch.fnmatchcase(path, f"{pattern}/*") for pattern in recorded.ignored
    )
    source = general(ANY_MASK.sub(ANY_ID, traced.source), recorded)
    call = Call(place, kind, general(path, recorded), traced.program, traced.in_daemon, source, is_ignored)
    return dataclasses.replace(call, is_synced=traced.is_synced, is_exchange=traced.is_exchange, size=traced.size)


def general(path: str, recorded: Recorded) -> str:
    path = path.replace(NAME, ANY_ID)  # A file may really be called that.
    return path.replace(recorded.home, "~", 1).replace(recorded.instance, NAME)
