"""The values that `data.put` has been given for one instance, and which of them it must still have."""

from __future__ import annotations

from dataclasses import dataclass, field

from outlast.context.command import Command


@dataclass(frozen=True)
class Put:
    value: str
    command: Command
    first_beside: int  # This many earlier puts had ended when it began.

    @property
    def is_acknowledged(self) -> bool:
        return self.command.succeeded and not self.command.signalled


@dataclass
class Puts:
    _all: list[Put] = field(default_factory=list)

    def add(self, value: str, command: Command) -> None:
        going = [place for place, put in enumerate(self._all) if not put.command.done]
        self._all.append(Put(value, command, min(going, default=len(self._all))))

    @property
    def acknowledged(self) -> list[str]:
        return [put.value for put in self._all if put.is_acknowledged]

    @property
    def in_flight(self) -> list[str]:
        """Their commands did not exit 0, so each may be there or not."""
        return [put.value for put in self._all if not put.is_acknowledged]

    @property
    def latest(self) -> list[str]:
        """One of these is the last: the last that was acknowledged, one that raced with it, or a later one."""
        last = next(put for put in reversed(self._all) if put.is_acknowledged)
        return [put.value for put in self._all[last.first_beside :]]
