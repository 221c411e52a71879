"""What the harness can ask of a disposable host that has systemd."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

from .. import processes
from ..messages import Identity
from . import late, login, root, systemd, uplink
from .operations import MachineOperations, Parts


class SystemdOperations(MachineOperations):
    def __init__(self, parts: Parts, units: systemd.SystemdEngine) -> None:
        super().__init__(parts)
        self._units = units
        self._account = parts.account
        self._login = login.Login(parts.account) if parts.account else None
        self._late = list(parts.boot.late)

    def boot_engine(self, data: bytes = b"", import_query: str | None = None) -> None:
        self._units.give_leave_to_boot()
        if self._late:
            late.release(self._late)
        super().boot_engine()

    def log_out(self) -> bool:
        return self._login is not None and self._login.log_out()

    def change_address(self) -> str:
        return uplink.change_address()

    def add_mount(self, mount_id: str, path: str) -> None:
        made = _missing_folders(path)
        late.add_mount(mount_id, path)
        for folder in made if root.is_in_home(path) else [path]:
            self._give_to_account(folder)
        self.sync()

    def write(
        self, path: str, data: bytes = b"", mode: int | None = None, append: bool = False, durable: bool = True
    ) -> None:
        """What a step makes in HOME belongs to the account, as it would if a person had made it."""
        made = _missing_folders(path)
        super().write(path, data, mode, append, durable)
        for new_path in made:
            if root.is_in_home(new_path) or new_path.startswith(f"{root.WORK}/"):
                self._give_to_account(new_path)

    def _give_to_account(self, path: str) -> None:
        if self._account:
            os.chown(path, self._account.uid, self._account.gid)

    def _power_down(self) -> None:
        systemd.power_off()

    def _identify(self, identity: Identity, env: dict[str, str]) -> Callable[[], None] | None:
        account = self._account
        if account is None or self._login is None:
            return None
        cgroups = []
        env |= self._login.environment() | env
        if identity == "login":
            env["XDG_SESSION_ID"] = self._login.log_in()
            cgroups = self._login.cgroups_of(env["XDG_SESSION_ID"])

        def become() -> None:
            for folder in cgroups:
                with open(f"{folder}/cgroup.procs", "w") as file:
                    file.write("0")
            account.become()

        return become

    def _tools_processes(self) -> list[processes.Process]:
        """A unit that the tool has installed is the tool's too."""
        found = {process.pid: process for process in super()._tools_processes()}
        for process in processes.table().values():
            unit = systemd.unit_of(process.pid)
            if unit and not systemd.ENGINE_UNIT.search(unit) and not self._is_the_systems(process.pid):
                found[process.pid] = process
        return list(found.values())

    def _tools_units(self) -> list[str]:
        """A command itself runs in the agent's scope, or in a login's."""
        units = {os.path.basename(systemd.unit_of(process.pid)) for process in self._tools_processes()}
        return sorted(unit for unit in units if unit and unit != "init.scope" and not unit.startswith("session-"))

    def _hidden_pids(self) -> set[int]:
        started_by_commands = {process.pid for process in super()._tools_processes()}
        systems = {pid for pid in processes.table() if pid not in started_by_commands and self._is_the_systems(pid)}
        return super()._hidden_pids() | systems

    def _is_the_systems(self, pid: int) -> bool:
        with contextlib.suppress(OSError):
            return bool(systemd.SYSTEM_UNIT.search(systemd.unit_of(pid))) or login.is_holder(
                processes.command_line(pid)
            )
        return True


def _missing_folders(path: str) -> list[str]:
    """The path and the folders above it, as far as they do not exist."""
    missing = []
    while not os.path.lexists(path):
        missing.append(path)
        path = os.path.dirname(path)
    return missing
