"""The account's logind session. A process that does nothing holds it open, and commands join it."""

from __future__ import annotations

import contextlib
import glob
import os
import subprocess
import threading
import time
from collections.abc import Callable

from .. import processes
from .account import Account
from .systemd import run_checked

HOLDER_UNIT = "outlast-login.service"
HOLDER = ["/bin/sleep", "2147483647"]
LIMIT_S = 120
LOGIN_LIMIT_S = 45


class Login:
    def __init__(self, account: Account) -> None:
        self._account = account
        self._session: str | None = None
        self._changing = threading.Lock()

    def environment(self) -> dict[str, str]:
        """A real login sets these. They lead somewhere only while the account's manager runs."""
        runtime = f"/run/user/{self._account.uid}"
        return {"XDG_RUNTIME_DIR": runtime, "DBUS_SESSION_BUS_ADDRESS": f"unix:path={runtime}/bus"}

    def log_in(self) -> str:
        """Open a session unless one is open, and return its id."""
        with self._changing:
            if self._session is None or not self._is_open(self._session):
                earlier = self._sessions()
                properties = ["--property=PAMName=outlast", f"--uid={self._account.name}"]
                run_checked("systemd-run", "--quiet", "--collect", f"--unit={HOLDER_UNIT}", *properties, *HOLDER)
                _wait_for(self._holder_is_running, "the login", LOGIN_LIMIT_S)
                (self._session,) = self._sessions() - earlier
            return self._session

    def cgroups_of(self, session: str) -> list[str]:
        scope = f"user.slice/user-{self._account.uid}.slice/session-{session}.scope"
        return glob.glob(f"/sys/fs/cgroup/{scope}") + glob.glob(f"/sys/fs/cgroup/*/{scope}")

    def log_out(self) -> bool:
        """End the session, and wait for logind. Return False if there was none.

        As on a real machine, a daemon that was started in the session lives on, and keeps the account's manager alive.
        """
        with self._changing:
            session, self._session = self._session, None
            if session is None or not self._is_open(session):
                return False
            subprocess.run(["systemctl", "stop", HOLDER_UNIT], capture_output=True, timeout=LIMIT_S)
            _wait_for(lambda: not self._is_open(session), "logind to close the session")
            _wait_for(self._manager_has_settled, "the account's manager to stop")
            return True

    def _holder_is_running(self) -> bool:
        """It is started only when logind has opened the session and the account's manager is up."""
        return any(processes.command_line(pid) == " ".join(HOLDER) for pid in processes.table())

    def _manager_has_settled(self) -> bool:
        if os.path.exists(f"/var/lib/systemd/linger/{self._account.name}"):
            return True
        if any(self._has_processes(session) for session in self._sessions()):
            return True
        return not os.path.exists(f"/run/user/{self._account.uid}")

    def _has_processes(self, session: str) -> bool:
        """The holder's own processes do not count, because they are on their way out."""
        pids: list[int] = []
        for folder in self.cgroups_of(session):
            with contextlib.suppress(OSError), open(f"{folder}/cgroup.procs") as file:
                pids += map(int, file)
        return any(not is_holder(processes.command_line(pid)) for pid in pids)

    def _sessions(self) -> set[str]:
        """Since systemd 256 the account's manager has a session too, which is of another class."""
        wanted = {f"UID={self._account.uid}", "CLASS=user"}
        names = [name for name in os.listdir("/run/systemd/sessions") if name.isalnum()]
        return {name for name in names if wanted.issubset(_session_facts(name))}

    def _is_open(self, session: str) -> bool:
        facts = _session_facts(session)
        return bool(facts) and "STATE=closing" not in facts


def is_holder(command_line: str) -> bool:
    return command_line in (" ".join(HOLDER), "") or command_line.startswith("(sd-pam")


def _session_facts(session: str) -> list[str]:
    try:
        with open(f"/run/systemd/sessions/{session}") as file:
            return file.read().split()
    except FileNotFoundError:
        return []


def _wait_for(condition: Callable[[], bool], what: str, limit_s: float = LIMIT_S) -> None:
    deadline = time.monotonic() + limit_s
    while not condition():
        if time.monotonic() > deadline:
            raise OSError(f"waited {limit_s:g}s for {what}")
        time.sleep(0.02)
