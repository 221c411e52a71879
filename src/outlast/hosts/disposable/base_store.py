"""The file that holds a run's bases; see `outlast.agent.machine.bases`."""

from __future__ import annotations

import os
import tempfile

from outlast.hosts.state_folder import state_folder


class BaseStore:
    """The process that a run belongs to makes one. It has no name on the disk, so not even SIGKILL leaves it there."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(dir=state_folder())  # noqa: SIM115

    @property
    def path(self) -> str:
        """By this path, the run's workers open it."""
        return f"/proc/{os.getpid()}/fd/{self._file.fileno()}"

    def close(self) -> None:
        self._file.close()
