"""A step or probe as plain data, for code that writes manifests or reasons about them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

UPGRADE_STEP = "upgrade-tool"
CLOCK_STEP = "set-clock"
VERB_ID = "verb"  # A step with this id is the verb of its scenario, even if other commands follow it.


@dataclass(frozen=True)
class Instruction:
    name: str
    options: Mapping[str, Any]  # The keys are those of a manifest, and a short form has been spelt out.

    @property
    def written(self) -> str | dict[str, object]:
        """What a manifest has for it."""
        return {self.name: dict(self.options)} if self.options else self.name


def instruction(name: str, /, **options: object) -> Instruction:
    """`reuse_pids` stands for the key `reuse-pids`, and `for_` for `for`. An option that is None is left out."""
    given = {key.rstrip("_").replace("_", "-"): value for key, value in options.items() if value is not None}
    return Instruction(name, given)
