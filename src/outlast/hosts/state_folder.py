"""The folder in which Outlast keeps what its running hosts own."""

from __future__ import annotations

import os
from pathlib import Path

from outlast.errors import Inconclusive


def state_folder() -> Path:
    """Return this user's folder, which is made if need be. Its path is short, because sockets live below it."""
    folder = Path(os.environ.get("OUTLAST_STATE_DIR") or f"/var/tmp/outlast-{os.geteuid()}").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.geteuid():
        raise Inconclusive(f"{folder} belongs to another user; set OUTLAST_STATE_DIR to a folder of your own")
    return folder.resolve()
