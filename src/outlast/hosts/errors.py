"""The ways in which a call to a host can go wrong. Each leaves a scenario inconclusive unless it is caught."""

from __future__ import annotations

from outlast.errors import Inconclusive


class HostLost(Inconclusive):
    """The agent has gone or does not answer."""


class Refused(Inconclusive):
    """The agent answered with an error."""

    def __init__(self, message: str, errno: int | None) -> None:
        super().__init__(message)
        self.errno = errno


class InMemory(Inconclusive):
    """The folder is not on a disk, so it cannot be filled."""


class EngineUnreachable(Inconclusive):
    """The Docker engine is down, or did not finish a call by its deadline."""


class EngineRefused(Inconclusive):
    """The Docker engine answered with an error."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


def one_line(error: BaseException) -> str:
    """Describe an error. One that nobody foresaw is named by its type as well."""
    if isinstance(error, Inconclusive | OSError):
        return str(error)
    return f"{type(error).__name__}: {error}"
