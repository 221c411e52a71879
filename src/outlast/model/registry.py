"""What a tool's registry says about one instance."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any


class ExactFloat(float):
    """A number from a format in which numbers compare as they were typed, so that `1.10` does not equal it."""


# JMESPath's functions, such as `max`, know a value's type only by the name of its class.
ExactFloat.__name__ = "float"


@dataclass(frozen=True)
class Damaged:
    """The file is there, but it cannot be what the tool meant to write."""

    reason: str  # This completes "the registry ...", as "is empty" does.

    def __str__(self) -> str:
        return f"(the registry {self.reason})"


@dataclass(frozen=True)
class Missing:
    """The instance has no entry. The file may be missing too."""

    has_file: bool

    def __str__(self) -> str:
        return "(no entry)" if self.has_file else "(no registry file)"


@dataclass(frozen=True)
class Entry:
    value: Any

    def same_as(self, other: Entry) -> bool:
        """They are compared as JSON, because Python takes `True` and `1` to be equal."""
        return str(Entry(_nulls_as_lists(self.value))) == str(Entry(_nulls_as_lists(other.value)))

    def __str__(self) -> str:
        return json.dumps(self.value, ensure_ascii=False, sort_keys=True)


RegistryState = Damaged | Missing | Entry


def _nulls_as_lists(value: Any) -> Any:
    """Go writes an empty list as `[]` or as `null`, depending on how it came to be empty."""
    if isinstance(value, dict):
        return {key: _nulls_as_lists(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_nulls_as_lists(item) for item in value]
    return [] if value is None else value
