"""What each host of each run owns, written down before it is made, so that it can be removed even after SIGKILL.

A claim is a folder with a record and a lock that its owner holds for as long as it lives. An orderly end and
`outlast clean` release a claim in the same way.
"""

from __future__ import annotations

import fcntl
import json
import os
import secrets
from pathlib import Path
from typing import NotRequired, TypedDict

from outlast.agent import files, processes
from outlast.agent.machine import cgroups
from outlast.hosts import engine
from outlast.hosts.state_folder import state_folder

MARKER = "OUTLAST_OWNER"


class _OwnedObjects(TypedDict):
    """A line of a claim's record: the Docker objects on one engine that have these labels, or else such names."""

    endpoint: dict[str, str]
    labels: dict[str, str]
    names: NotRequired[str | None]


class _Locked:
    """An flock on a folder. The kernel drops it when its holder dies."""

    def __init__(self, folder: Path, flags: int) -> None:
        self._descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(self._descriptor, flags)
        except OSError:
            os.close(self._descriptor)
            raise

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)


class Claim:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.token = folder.name.removeprefix("claim-")
        self._lock = _Locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self._record = folder / "record.jsonl"

    @classmethod
    def new(cls) -> Claim:
        folder = state_folder() / f"claim-{secrets.token_hex(6)}"
        with _Locked(folder.parent, fcntl.LOCK_SH):  # A sweep must not take the claim before it is locked.
            folder.mkdir(mode=0o700)
            return cls(folder)

    @property
    def env(self) -> dict[str, str]:
        """What marks a process as this claim's."""
        return {MARKER: self.token}

    @property
    def cgroup(self) -> str:
        return f"outlast-{self.token}"

    def own_objects(self, endpoint: dict[str, str], labels: dict[str, str], names: str | None = None) -> None:
        with self._record.open("a") as file:
            file.write(json.dumps({"endpoint": endpoint, "labels": labels, "names": names}) + "\n")

    def release(self) -> None:
        """Remove everything that the claim covers. If something cannot be removed, the claim stays for later."""
        with self._lock:
            processes.kill_marked(f"{MARKER}={self.token}")
            for owned in self._owned():
                with engine.connect(owned["endpoint"]) as client:
                    if names := owned.get("names"):
                        client.remove_named(names)
                    else:
                        client.remove_labelled(owned["labels"])
            cgroups.remove(self.cgroup)
            self._remove_folder()

    def _remove_folder(self) -> None:
        """The record goes last, so that a removal which is cut short can be done again."""
        owned = self._owned()
        try:
            for path in self.folder.iterdir():
                if path != self._record:
                    files.remove(str(path))
        except PermissionError:
            if not owned:
                raise
            with engine.connect(owned[0]["endpoint"]) as client:
                client.empty_as_root(str(self.folder))
        files.remove(str(self.folder))

    def _owned(self) -> list[_OwnedObjects]:
        lines = self._record.read_text().splitlines(keepends=True) if self._record.exists() else []
        # A kill may have cut the last line short, before the objects that it names were made.
        return [json.loads(line) for line in lines if line.endswith("\n")]


def sweep() -> tuple[int, list[str]]:
    """Release the claims whose owners are dead. Returns how many, and what could not be removed."""
    abandoned = []
    with _Locked(state_folder(), fcntl.LOCK_EX):
        for folder in state_folder().glob("claim-*"):
            try:
                abandoned.append(Claim(folder))
            except OSError:
                continue  # Its owner is alive, or has just released it.
    problems = []
    for claim in abandoned:
        try:
            claim.release()
        except Exception as error:
            problems.append(f"{claim.folder}: {engine.explain(error)}")
    return len(abandoned) - len(problems), problems
