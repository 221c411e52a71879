"""A runner's lease, which keeps two controllers apart.

While its owner is connected, the agent holds a lock, which the kernel drops if the agent goes. Across a reboot no
process lives, so the owner first writes into the record until when it may be away. The record also lists what the
owner has made, so that whoever takes the lease next can clean up after it.
"""

from __future__ import annotations

import fcntl
import json
import os
import time

from . import files
from .messages import LeaseAnswer, LeaseRecord


class Lease:
    def __init__(self) -> None:
        self.folder = os.path.realpath(os.path.expanduser("~/.outlast"))
        self._record = f"{self.folder}/lease.json"
        self._lock: int | None = None

    def take(self, token: str) -> LeaseAnswer:
        """Whether it is now ours, and the record of its last owner, who may be us, or dead."""
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        lock = os.open(f"{self.folder}/lease.lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except BlockingIOError:
            free = False
        record = json.loads(files.read(self._record, 1 << 24) or "null")
        if free and (not record or record["token"] == token or record["away_until"] < time.time()):
            self._lock = lock
        else:
            os.close(lock)
        return {"taken": self._lock is not None, "record": record, "folder": self.folder}

    def keep(self, record: LeaseRecord | None, away_s: float = 0) -> None:
        """Replace the record, safe from a power cut. None gives the lease up."""
        if self._lock is None:
            raise OSError("the lease is not ours")
        if record is None:
            files.remove(self._record, durable=True)
            os.close(self._lock)
            self._lock = None
            return
        content = json.dumps({**record, "away_until": time.time() + away_s if away_s else 0})
        files.write(f"{self._record}.new", content.encode(), 0o600)
        os.replace(f"{self._record}.new", self._record)
        folder = os.open(self.folder, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
