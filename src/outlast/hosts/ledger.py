"""What each host or bisection owns, written down before it is made, so that it can be removed even after SIGKILL.

A claim is a folder with a record and a lock that its owner holds for as long as it lives. An orderly end and
`outlast clean` release a claim in the same way.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import json
import os
import secrets
import signal
import sys
import time
from pathlib import Path
from typing import NotRequired, TypedDict

from outlast.agent import files, processes
from outlast.agent.machine import cgroups
from outlast.errors import Inconclusive
from outlast.hosts.docker import engine
from outlast.hosts.state_folder import state_folder

MARKER = "OUTLAST_OWNER"
CONTROLLER = "OUTLAST_CONTROLLER"  # In a worker, this variable identifies the process that the run belongs to.
ORPHAN_LIMIT_S = 120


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
        self._cgroups = folder / "cgroups.json"
        self._scratch = folder / "scratch-folder"  # This is a link to it.
        self._group = folder / "process-group"

    @classmethod
    def new(cls, token: str | None = None) -> Claim:
        folder = state_folder() / f"claim-{token or new_token()}"
        with _Locked(folder.parent, fcntl.LOCK_SH):  # A sweep must not take the claim before it is locked.
            folder.mkdir(mode=0o700)
            if controller := os.environ.get(CONTROLLER) or identity_of(os.getpid()):
                (folder / "controller").write_text(controller)
            return cls(folder)

    @property
    def env(self) -> dict[str, str]:
        """What marks a process as this claim's."""
        return {MARKER: self.token}

    def own_cgroups(self, memory: int) -> list[str]:
        """Choose the folders of the host's cgroup, and write them down. The run's hosts share this much memory."""
        run = os.environ.get(CONTROLLER) or identity_of(os.getpid())
        folders = cgroups.folders(hashlib.sha256(f"{run} {memory}".encode()).hexdigest()[:12], f"outlast-{self.token}")
        self._cgroups.write_text(json.dumps(folders))
        return folders

    def own_objects(self, endpoint: dict[str, str], labels: dict[str, str], names: str | None = None) -> None:
        with self._record.open("a") as file:
            file.write(json.dumps({"endpoint": endpoint, "labels": labels, "names": names}) + "\n")

    def own_folder(self, folder: Path) -> Path:
        """Make a folder outside the claim's own. Its name must be one that nothing else has."""
        self._scratch.symlink_to(folder)
        folder.mkdir(mode=0o700)
        return folder

    def own_process_group(self, leader: int) -> None:
        """It takes the place of an earlier one. Its members are found even if they have cleared their environment."""
        self._group.write_text(identity_of(leader) or "")

    def release(self) -> None:
        """Remove everything that the claim covers. If something cannot be removed, the claim stays for later."""
        with self._lock:
            owned_cgroups = self._owned_cgroups()
            cgroups.thaw(owned_cgroups)
            if sys.platform == "linux":  # Elsewhere a claim has only an ssh, which ends when its input closes.
                self._kill_process_group()
                processes.kill_marked(f"{MARKER}={self.token}")
            for owned in self._owned():
                with engine.connect(owned["endpoint"]) as client:
                    if names := owned.get("names"):
                        client.remove_named(names)
                    else:
                        client.remove_labelled(owned["labels"])
            self._remove_cgroups(owned_cgroups)
            if self._scratch.is_symlink():
                files.remove(os.readlink(self._scratch))
            self._remove_folder()

    def _kill_process_group(self) -> None:
        """Only while its leader lives is it certain that the number has not gone to another group."""
        with contextlib.suppress(FileNotFoundError, ValueError, ProcessLookupError):
            identity = self._group.read_text()
            leader = int(identity.partition(" ")[0])
            if identity_of(leader) == identity:
                os.killpg(leader, signal.SIGKILL)

    def _remove_cgroups(self, folders: list[str]) -> None:
        """They are still there if the keeper was killed. A container's keeper was root, and this process may not be."""
        left = [folder for folder in folders if os.path.exists(folder) and not os.access(folder, os.W_OK)]
        if left and (owned := self._owned()):
            with engine.connect(owned[0]["endpoint"]) as client:
                client.remove_cgroups_as_root(left)
        cgroups.remove_folders(folders)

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

    def _owned_cgroups(self) -> list[str]:
        try:
            return list(json.loads(self._cgroups.read_text()))
        except (FileNotFoundError, ValueError):
            return []  # A kill came before the keeper was started.

    def _owned(self) -> list[_OwnedObjects]:
        lines = self._record.read_text().splitlines(keepends=True) if self._record.exists() else []
        # A kill may have cut the last line short, before the objects that it names were made.
        return [json.loads(line) for line in lines if line.endswith("\n")]


def new_token() -> str:
    return secrets.token_hex(6)


def identity_of(pid: int) -> str | None:
    """What tells this process from any other that has had its pid, or None if it is dead."""
    process = processes.parse_stat(pid, processes.read_proc(f"{pid}/stat"))
    return f"{pid} {process.started} {os.stat('/proc/self/ns/pid').st_ino}" if process else None


def wait_for_orphans() -> int:
    """Wait for the workers of killed runs, which take a while to notice and to remove their hosts.

    Return how many hosts they removed.
    """
    orphaned = [folder for folder in state_folder().glob("claim-*") if _has_lost_its_controller(folder)]
    deadline = time.monotonic() + ORPHAN_LIMIT_S
    while still_held := [folder for folder in orphaned if _is_held(folder)]:
        if time.monotonic() > deadline:
            raise Inconclusive(f"a worker of a killed run still holds {still_held[0]}")
        time.sleep(0.05)
    return sum(not folder.exists() for folder in orphaned)


def _has_lost_its_controller(folder: Path) -> bool:
    try:
        controller = (folder / "controller").read_text()
        pid, _, namespace = controller.split()
    except (FileNotFoundError, ValueError):
        return False
    can_be_seen = int(namespace) == os.stat("/proc/self/ns/pid").st_ino
    return can_be_seen and identity_of(int(pid)) != controller


def _is_held(folder: Path) -> bool:
    try:
        with _Locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True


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
