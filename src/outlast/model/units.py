"""A systemd unit."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Unit:
    exists: bool
    active: str
    enabled: bool
    remark: str = ""

    def __str__(self) -> str:
        if not self.exists:
            return "absent"
        state = f"{self.active} and {'enabled' if self.enabled else 'not enabled'}"
        return f"{state}: {self.remark}" if self.remark else state
