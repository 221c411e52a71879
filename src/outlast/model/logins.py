"""The login through which Outlast reaches a runner."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Session:
    env: dict[str, str] = field(default_factory=dict)
    has_manager: bool = False  # If true, `systemctl --user` works.
    lingers: bool = False
    services: list[str] = field(default_factory=list)  # The account's manager has started these.


@dataclass(frozen=True)
class LoginEffects:
    """What Outlast's own login does to a host. On a disposable host it does nothing, because nobody logs in."""

    # If true, the host has booted and the account does not linger, so its units run only because we are logged in.
    starts_units: bool = False
    new_services: list[str] = field(default_factory=list)  # These are among them, and were not there at the start.
    old_services: list[str] = field(default_factory=list)
    lingered_before: bool = False  # The account lingered before the tool had run at all.
