"""Telling what a tool notes about one run of an instance from what its user would miss.

A reboot or a `start` gives an instance a new pid, port or container, and a correct tool writes that down. A draft
ignores such a field or file. Whatever else changed is left for Outlast to ask about, because a question costs the user
one line, and a wrong `ignore` hides a loss for good.
"""

from __future__ import annotations

import posixpath
import re
import time
from typing import Any

from outlast import credentials
from outlast.judge import noise
from outlast.model.files import FileInfo

WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
PRECIOUS_WORDS = frozenset(
    """
    auth ca cert certs conf config cred credential credentials crt data database db env identity key keys keystore
    passwd password pem private salt secret secrets seed settings sqlite token tokens volume volumes wal wallet
    """.split()  # noqa: SIM905
)
# Each kind of field, with the words by which its name shows it.
FIELD_KINDS = {
    "a pid": {"pid", "pids", "ppid", "pgid"},
    "an address": {"port", "ports", "ip", "addr", "address", "socket", "sock", "url", "endpoint"},
    "a count of starts": {"restart", "restarts", "starts", "boots", "runs", "generation", "epoch", "incarnation"},
    "a measurement": {"uptime", "elapsed", "duration"},
}
# An id with one of these words in its name lasts for one run. The instance's own id should not change.
ONE_RUN_WORDS = frozenset({"boot", "cid", "container", "exec", "invocation", "process", "run", "session", "task"})
RUNTIME_FILE_WORDS = frozenset(
    """
    addr address boot cache cached cid endpoint health heartbeat metrics pid port ports runtime sock socket stats status
    uptime
    """.split()  # noqa: SIM905
)
KEY_MATERIAL = re.compile(r"-----BEGIN|(?i:key|secret|token|passw\w+)[\"']?\s*[:=]")


def kind_of_field(field: str, old: Any, new: Any, typed: str) -> str | None:
    """What kind of passing fact a changed field of an entry is, if any. `typed` has the command lines of `create`."""
    words = _words(field.rpartition(".")[2])
    if noise.is_time(new, time.time()):
        return "a time"
    if words & FIELD_KINDS["a pid"]:
        return "a pid"
    was_asked_for = old not in (None, 0, "") and re.search(rf"(?<!\w){re.escape(str(old))}(?!\w)", typed)
    if new in (None, "", [], {}) or was_asked_for or _words(field) & PRECIOUS_WORDS or _has_a_secret(f"{old} {new}"):
        return None
    if noise.possible_ids(str(new)) and _words(field) & ONE_RUN_WORDS:
        return "the id of one run"
    if words & FIELD_KINDS["a count of starts"] or {"start", "count"} <= words:
        return "a count of starts" if str(new).isdigit() else None
    return next((kind for kind, telling in FIELD_KINDS.items() if words & telling), None)


def is_runtime_file(path: str, before: FileInfo, after: FileInfo) -> bool:
    """Whether its name, or its folder's, says that it is about one run, and nothing in it looks precious."""
    folder, name = posixpath.split(path.replace(noise.NAME, ""))
    is_named_so = _words(name) & RUNTIME_FILE_WORDS or posixpath.basename(folder) in ("cache", "run", "runtime", "tmp")
    is_readable = all(file.text is not None and not file.is_binary for file in (before, after))
    if not is_named_so or not is_readable or _words(name) & PRECIOUS_WORDS:
        return False
    return not _has_a_secret(f"{before.text}\n{after.text}")


def _words(name: str) -> set[str]:
    return {word.lower() for word in WORD.findall(name)}


def _has_a_secret(text: str) -> bool:
    return bool(KEY_MATERIAL.search(text) or credentials.shaped_spans(text))
