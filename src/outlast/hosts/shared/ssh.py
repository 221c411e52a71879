"""The `ssh` host: a real machine, leased for one scenario, that can really be rebooted."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from outlast.agent import processes
from outlast.agent.messages import CleanupCommand, LeaseRecord
from outlast.errors import Inconclusive
from outlast.files import suite
from outlast.files.inventory import Runner
from outlast.hosts.base_host import BaseHost
from outlast.hosts.docker import engine, images
from outlast.hosts.errors import HostLost
from outlast.hosts.ledger import MARKER
from outlast.hosts.protocol import HostRequest
from outlast.hosts.shared.connection import CONNECT_LIMIT_S, Connection
from outlast.hosts.shared.facts import Facts
from outlast.hosts.shared.uploads import Uploads
from outlast.model.boots import NORMAL_BOOT, BootFaults
from outlast.model.logins import LoginEffects

OFFERS = frozenset({"hardware", "api-proxy", "tracing", "argument-watch"})
ENGINE_LIMIT_S = 120
POWER_LIMIT_S = 300
POLL_S = 0.5


class Busy(Inconclusive):
    """Someone else holds the runner's lease."""


class SshHost(BaseHost):
    """After connecting, call `lease`, `measure` and `upload_files`, in that order."""

    shared = True

    def __init__(
        self, name: str, runner: Runner, config: str | None, files: HostRequest, on_broken: Callable[[str], None]
    ) -> None:
        """Connect to the runner. `on_broken` is told if it fails later on."""
        super().__init__(files)
        self.name = name
        self.runner = runner
        self._config = config
        self._on_broken = on_broken
        self._uploads = Uploads()
        self._login_starts_units = False
        with self.starting():
            self._use(Connection(runner, config, self._claim))
            self._undo.callback(lambda: self._connection.close(politely=not self.agent.lost))
            self._account = self.agent.account()
            self._first_session = self._session
            self.path = ":".join([*map(self._expand_home, runner.path), self._account["path"]])
            self.engine_env = {"DOCKER_HOST": f"unix://{runner.docker_socket}"}
            self.env = {"USER": self._account["user"], **runner.env}

    def lease(self) -> None:
        """Take the runner, and clean up after an owner who died. Raises Busy."""
        answer = self.agent.take_lease(self.token)
        earlier = answer["record"]
        if not answer["taken"]:
            raise Busy(f"{self.name} is leased by {earlier['owner'] if earlier else 'another controller'}")
        if earlier:
            self._clear(earlier, abandoned=True)
            self._first_session = self.agent.session()
        self.work = f"{answer['folder']}/{self.token}"
        self._record: LeaseRecord = {
            "token": self.token,
            "owner": f"process {os.getpid()} on {socket.gethostname()}",
            "work": self.work,
            "labels": [],
            "commands": [],
            "did_not_linger": not self._first_session.lingers,
        }
        self._save_record()
        self._undo.callback(self._release)

    def measure(self) -> None:
        """Find out what the runner offers."""
        self._reach_engine()
        self.facts = Facts.of(self)
        faults: set[str] = set(self.runner.allow)
        if self.runner.power_cut:
            faults.add("power-cut")
        if self.agent.boot_id == _own_boot_id():
            faults -= {"reboot", "power-cut"}  # The runner is the controller's own machine.
        self.offers = OFFERS | self.facts.offers | faults | set(self.runner.labels)
        if not self.facts.systemd or not self._session.has_manager:
            self.offers -= {"systemd"}  # A tool would fall back to running with no service, which is another product.

    def upload_files(self) -> None:
        """Put the profile's folder, the programs and the busybox image on the runner."""
        self.own_home = not self.files.real_home
        self.home = f"{self.work}/home" if self.own_home else self._account["home"]
        programs = [suite.fixture_around(program) or program for program in self.files.programs]
        archive = self._uploads.pack([*self.files.suite[:1], *programs], f"{self.work}/files")
        self.agent.write(f"{self.work}/files.tar", archive)
        unpack = 'mkdir -p "$1/files" "$1/home" && tar -xf "$1/files.tar" -C "$1/files" && rm "$1/files.tar"'
        self._run_checked(["sh", "-c", unpack, "sh", self.work])
        if not self.engine.has_image(images.BUSYBOX):
            self._import_busybox()

    def _import_busybox(self) -> None:
        """Use the runner's own busybox, or else ours. With neither, only a tool that uses the image is held up."""
        if own := self.own_busybox():
            images.provide_busybox(self.engine, own)
        elif self.can_use_our_busybox():
            images.provide_busybox(self.engine)

    def own_busybox(self) -> tuple[bytes, list[str]] | None:
        """Return the runner's static busybox and its applets."""
        path = self.facts.busybox
        program = self.agent.read(path) if path else None
        if path and program and images.is_static(program):
            return program, self._run_checked([path, "--list"]).split()
        return None

    def can_use_our_busybox(self) -> bool:
        return self.facts.architecture == os.uname().machine and images.machine_busybox() is not None

    # The `Host` protocol. Whatever would have to be undone goes into the lease's record before it is done.

    def place(self, path: Path) -> str:
        return self._uploads.place(path) or str(path)

    def own(self, labels: dict[str, str]) -> None:
        if labels not in self._record["labels"]:
            self._record["labels"].append(labels)
            self._save_record()

    def own_names(self, names: str) -> None:
        self._record.setdefault("names", []).append(names)
        self._save_record()

    def defer_cleanup(self, argv: list[str], env: dict[str, str]) -> None:
        command = CleanupCommand(argv=argv, env=env | self.engine_env)
        if command not in self._record["commands"]:
            self._record["commands"].append(command)
            self._save_record()

    def sync(self) -> None:
        if "power-cut" in self.offers:
            self.agent.sync(POWER_LIMIT_S)

    def reboot(self, faults: BootFaults = NORMAL_BOOT) -> None:
        self._require_offer("reboot")
        self._restart(self._order_reboot, away_s=self.runner.boot_timeout)

    def power_cut(self, lose: str, faults: BootFaults = NORMAL_BOOT) -> None:
        """What is lost is up to the hardware, unless that is to be nothing."""
        self._require_offer("power-cut")
        if lose == "nothing":
            self.sync()
        self._restart(self._order_power_cut, away_s=self.runner.boot_timeout + POWER_LIMIT_S)

    def login_effects(self) -> LoginEffects:
        if not self._login_starts_units:
            return LoginEffects(lingered_before=self._first_session.lingers)
        services, earlier = self.agent.session().services, self._first_session.services
        return LoginEffects(
            starts_units=True,
            new_services=[name for name in services if name not in earlier],
            old_services=[name for name in services if name in earlier],
        )

    def stop_engine(self) -> None:
        self._require_offer("engine-faults")
        self._record["engine_stopped"] = True
        self._save_record()
        self._run_checked(self.runner.stop_engine)

    def start_engine(self) -> None:
        self._require_offer("engine-faults")
        self._run_checked(self.runner.start_engine)
        self._keep_trying("Docker", self._reach_engine)

    def fill(self, folder: str, leave: int = 0) -> bool:
        self._require_offer("fill-disk")
        self._record.setdefault("filled", []).append(folder)
        self._save_record()
        return super().fill(folder, leave)

    # Restarting.

    def _order_reboot(self) -> None:
        with contextlib.suppress(HostLost):  # It may go down before it answers.
            finished = self.agent.run(self.runner.reboot)
            if finished.code > 0:
                raise Inconclusive(f"`{' '.join(self.runner.reboot)}` failed on {self.name}: {finished.output}")

    def _order_power_cut(self) -> None:
        """Messages name only the program, because its arguments may hold a password."""
        argv = self.runner.power_cut
        failed = f"the power command {argv[0]} failed"
        try:
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=POWER_LIMIT_S)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Inconclusive(f"{failed}: {type(error).__name__}") from None
        if done.returncode:
            raise Inconclusive(f"{failed}: {done.stderr.decode(errors='replace').strip()}")

    def _restart(self, give_order: Callable[[], None], away_s: float) -> None:
        """The lease holds for `away_s` with no connection."""
        old_connection = self._connection
        self._save_record(away_s)
        try:
            give_order()
        except Inconclusive:
            self._save_record()
            raise
        self._keep_trying("a new boot", self._connect_to_new_boot)
        old_connection.close(politely=False)
        self._login_starts_units = self._session.has_manager and not self._session.lingers
        self._save_record()
        self._keep_trying("Docker", self._reach_engine)

    def _connect_to_new_boot(self) -> None:
        limit = min(self.runner.boot_timeout, CONNECT_LIMIT_S)
        connection = Connection(self.runner, self._config, self._claim, limit)
        try:
            if connection.agent.boot_id == self.agent.boot_id:
                raise Inconclusive("its boot id has not changed")
            answer = connection.agent.take_lease(self.token)
            if not answer["taken"] or not answer["record"] or answer["record"]["token"] != self.token:
                raise Inconclusive("its lease has passed to someone else")
        except BaseException:
            connection.close(politely=False)
            raise
        self._use(connection)

    def _keep_trying(self, awaited: str, attempt: Callable[[], None]) -> None:
        timeout = self.runner.boot_timeout
        deadline = time.monotonic() + timeout
        while True:
            try:
                attempt()
                return
            except Inconclusive as error:
                if time.monotonic() > deadline:
                    problem = f"{self.name} did not come back: waited {timeout:g}s for {awaited}; {error}"
                    self._on_broken(problem)
                    raise HostLost(problem) from None
            time.sleep(POLL_S)

    # Cleaning up.

    def _save_record(self, away_s: float = 0) -> None:
        self.agent.keep_lease(self._record, away_s)

    def _release(self) -> None:
        """If the runner cannot be reached, the record stays there for the next lease."""
        if self.agent.lost:
            self._on_broken(f"{self.name}: {self.agent.lost}")
            return
        try:
            self.agent.end()
            self._clear(self._record, abandoned=False)
            self.agent.keep_lease(None)
        except Exception as error:
            self._on_broken(f"{self.name} could not be cleared: {engine.explain(error)}")
            raise

    def _clear(self, record: LeaseRecord, abandoned: bool) -> None:
        for folder in record.get("filled", []):
            self.agent.unfill(folder)
        if record.get("engine_stopped"):
            self._run_checked(self.runner.start_engine)
        if abandoned:
            for command in record["commands"]:
                self.agent.run(command["argv"], command["env"], POWER_LIMIT_S)
        self.agent.restore_session(record["work"], stop_lingering=record.get("did_not_linger", False))
        self.agent.kill_marked(f"{MARKER}={record['token']}")
        self._reach_engine()
        for labels in record["labels"]:
            self.engine.remove_labelled(labels)
        for names in record.get("names", []):
            self.engine.remove_named(names)
        try:
            self.agent.remove(record["work"])
        except Inconclusive:
            # A container has left files there that belong to root.
            self.engine.empty_as_root(record["work"])
            self.agent.remove(record["work"])

    # Helpers.

    def _use(self, connection: Connection) -> None:
        self._connection = connection
        self.agent = connection.agent
        self._session = self.agent.session()
        self.login_env = self._session.env

    def _expand_home(self, folder: str) -> str:
        return self._account["home"] + folder[1:] if folder.startswith("~") else folder

    def _reach_engine(self) -> None:
        try:
            client = engine.connect({"DOCKER_HOST": f"unix://{self._connection.socket}"}, ENGINE_LIMIT_S)
        except Inconclusive:
            problem = f"cannot reach Docker at {self.runner.docker_socket} on {self.name}"
            raise Inconclusive(f"{problem}; is it running, and is the account in the docker group?") from None
        self.engine = self._undo.enter_context(client)

    def _run_checked(self, argv: list[str]) -> str:
        finished = self.agent.run(argv, limit=POWER_LIMIT_S)
        if finished.code:
            raise Inconclusive(f"`{' '.join(argv)}` failed on {self.name}: {finished.output}")
        return finished.output

    def _require_offer(self, need: str) -> None:
        if need not in self.offers:
            raise self._not_offered(need)


def _own_boot_id() -> str:
    """It is empty on a controller that is not Linux, and so cannot be a runner too."""
    return processes.read_proc("sys/kernel/random/boot_id").decode().strip()
