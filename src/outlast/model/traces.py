"""A trace: the calls that were made while a verb ran, in their order."""

from __future__ import annotations

from typing import NamedTuple

VOLUMES = "/var/lib/docker/volumes"  # A disposable host keeps each volume's files in `_data`, in a folder in here.


class Traced(NamedTuple):
    call: str  # This is a Docker request such as `POST /containers/create`, or a system call's kind and its path.
    program: str = ""
    in_daemon: bool = False  # If true, it was made by a daemon or a container, and not by the verb's own processes.
    source: str = ""  # A rename moves this path.
