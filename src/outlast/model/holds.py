"""The moments at which a race is worth holding a verb."""

from __future__ import annotations

from typing import Literal

# A verb has read by the time that it first writes. A container takes its name, and then its port.
Hold = Literal["first-write", "registry", "name", "port"]
CREATE_CALL = "POST /containers/create"
HELD_CALLS: dict[Hold, str] = {"name": CREATE_CALL, "port": "POST /containers/*/start"}
