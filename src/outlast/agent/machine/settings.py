"""What the harness tells the keeper about the host that it wants."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass

# These are in the folder that the harness and the keeper share.
SETTINGS_FILE = "host.json"
KEEPER_SOCKET = "keeper.sock"
ENGINE_FOLDER = "engine"  # The host's engine has a second socket in here, for the harness.


@dataclass(frozen=True)
class Settings:
    suite: list[str]  # These folders are read-only on the host.
    shared: list[str]  # These paths of the machine must be visible on the host.
    cgroup: str  # The host's containers go below the cgroup of this name.
    group: int  # This group may use the engine's sockets.

    def save(self, link_folder: str) -> None:
        with open(f"{link_folder}/{SETTINGS_FILE}", "w") as file:
            json.dump(dataclasses.asdict(self), file)

    @classmethod
    def load(cls, link_folder: str) -> Settings:
        with open(f"{link_folder}/{SETTINGS_FILE}") as file:
            return cls(**json.load(file))
