"""A trace: the calls that were made while a verb ran, in their order."""

from __future__ import annotations

import re
from typing import NamedTuple

from outlast.model.facts import NAME

VOLUMES = "/var/lib/docker/volumes"  # A disposable host keeps each volume's files in `_data`, in a folder in here.
API = "api"  # This is the kind of a request to Docker.


class Traced(NamedTuple):
    call: str  # This is a Docker request such as `POST /containers/create`, or a system call's kind and its path.
    program: str = ""
    in_daemon: bool = False  # If true, it was made by a daemon or a container, and not by the verb's own processes.
    source: str = ""  # A rename moves this path. So does a link that gives an unnamed file, such as `#1`, its name.
    is_synced: bool = False  # The write reaches the disk before it returns, as with O_DSYNC.
    is_exchange: bool = False  # The rename also moves what was at its path to `source`.
    dies_of_ctrl_c: bool = False  # Neither its process nor any above that handles or blocks SIGINT.
    follows_a_pid: bool = True  # The command may have put one of its pids into a file by then.
    size: int = 0  # A write is to write this many bytes.

    @property
    def kind(self) -> str:
        word = self.call.partition(" ")[0]
        return API if word.isupper() else word

    @property
    def path(self) -> str:
        """For a request to Docker, this is the path in its URL."""
        return self.call.partition(" ")[2]

    @property
    def paths(self) -> tuple[str, ...]:
        """The paths at which it puts something new. An exchange has two."""
        return (self.path, self.source) if self.is_exchange else (self.path,)


def shown(traced: Traced, home: str, instance: str) -> str:
    """A call as reports show it."""
    call = traced.call
    if traced.is_exchange:
        call = f"exchange {traced.source} and {traced.path}"
    elif traced.source:
        call = f"{traced.kind} {traced.source} to {traced.path}"
    elif traced.is_synced:
        call += " (synced)"
    return re.sub(rf"{re.escape(home)}(?=/| |$)", "~", call).replace(instance, NAME)


def is_tried_again(traced: Traced, later: Traced) -> bool:
    """`mv` first asks for a rename that replaces nothing. If that fails, the trace has the same rename twice."""
    return traced.kind == "rename" and not traced.is_exchange and traced == later
