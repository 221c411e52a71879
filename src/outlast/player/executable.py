"""Recording which executable a scenario tests, so that results from different ones can be told apart."""

from __future__ import annotations

import functools
import hashlib
import os
from pathlib import Path

from outlast.context.tool import Tool
from outlast.files import suite
from outlast.model.events import ToolFound
from outlast.player.job import Job


def found(job: Job, tool: Tool, is_remote: bool) -> ToolFound:
    """The version is asked for later. A program that only the host has is known by nothing else."""
    path = job.program if isinstance(job.program, Path) or is_remote else Path(tool.under_test)
    sha256 = from_suite = None
    if isinstance(path, Path) and path.is_file() and os.access(path, os.R_OK):
        sha256 = _digest(path, path.stat().st_ctime_ns)
        from_suite = os.path.relpath(path, suite.here().root)
    return ToolFound(message=tool.under_test, version_text="unknown", sha256=sha256, from_suite=from_suite)


@functools.cache
def _digest(path: Path, changed_at: int) -> str:
    """`changed_at` only keeps the cache from answering for a file that has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
