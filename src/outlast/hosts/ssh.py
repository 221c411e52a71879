"""The `ssh` host: a real machine, leased for one scenario, that can really be rebooted."""

from __future__ import annotations

import contextlib
import io
import os
import socket
import subprocess
import tarfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from outlast.errors import Inconclusive
from outlast.files.inventory import Runner
from outlast.hosts import engine, images
from outlast.hosts.base import BaseHost
from outlast.hosts.connection import CONNECT_LIMIT_S, Connection
from outlast.hosts.errors import HostLost
from outlast.hosts.facts import Facts
from outlast.hosts.ledger import MARKER
from outlast.hosts.protocol import HostFiles

OFFERS = frozenset({"hardware", "api-proxy", "tracing", "argument-watch"})
ENGINE_LIMIT_S = 120
POWER_LIMIT_S = 300
POLL_S = 0.5
MOST_LUGGAGE = 256 << 20


class Busy(Inconclusive):
    """Someone else holds the runner's lease."""


class SshHost(BaseHost):
    shared = True

    def __init__(self, name: str, runner: Runner, config: str | None, luggage: HostFiles, broke: Callable[[str], None]):
        """Connect and measure. `broke` is told if the runner fails later on."""
        super().__init__(luggage)
        self.name, self._runner, self._config, self._broke = name, runner, config, broke
        self._connection: Connection | None = None
        self._record: dict[str, Any] | None = None
        self._placed: dict[Path, str] = {}
        self._undo.callback(self._disconnect)
        with self.starting():
            self._connect()
            self._account = self.agent.call("account")
            extra = [folder.replace("~", self._account["home"], folder.startswith("~")) for folder in runner.path]
            self.path = ":".join([*extra, self._account["path"]])
            self.engine_env = {"DOCKER_HOST": f"unix://{runner.docker_socket}"}
            self.env = {"USER": self._account["user"], **runner.env}

    def measure(self) -> None:
        self._reach_engine()
        self.facts = Facts.of(self)
        faults = {*self._runner.allow, *["power-cut"] * bool(self._runner.power_cut)}
        if self.agent.facts["boot_id"] == _own_boot_id():
            faults -= {"reboot", "power-cut"}  # it is the controller's own machine
        self.offers = OFFERS | self.facts.offers | faults | set(self._runner.labels)

    def lease(self) -> None:
        """Take the runner, and clean up after an owner who died. Raises Busy."""
        answer = self.agent.call("take_lease", token=self.token)
        if not answer["taken"]:
            raise Busy(f"{self.name} is leased by {(answer['record'] or {}).get('owner', 'another controller')}")
        if answer["record"]:
            self._clear(answer["record"], abandoned=True)
        self.work = f"{answer['folder']}/{self.token}"
        owner = f"process {os.getpid()} on {socket.gethostname()}"
        self._record = {"token": self.token, "owner": owner, "work": self.work, "labels": [], "commands": []}
        self._keep()
        self._undo.callback(self._release)

    def furnish(self) -> None:
        self.own_home = not self.luggage.real_home
        self.home = f"{self.work}/home" if self.own_home else self._account["home"]
        wanted = [*self.luggage.suite[:1], *self.luggage.programs]
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w", dereference=True) as archive:
            for number, path in enumerate(wanted):
                if self.place(path) == str(path):
                    archive.add(path, f"{number}/{path.name}", filter=lambda member: _packed(member, buffer))
                    self._placed[path] = f"{self.work}/files/{number}/{path.name}"
        self.agent.write(f"{self.work}/files.tar", buffer.getvalue())
        unpack = 'mkdir -p "$1/files" "$1/home" && tar -xf "$1/files.tar" -C "$1/files" && rm "$1/files.tar"'
        self._must(["sh", "-c", unpack, "sh", self.work])
        if not self.engine.has_image(images.BUSYBOX):
            self._import_busybox()

    def _import_busybox(self) -> None:
        """From the runner's own busybox or else ours. With neither, only a tool that uses the image is held up."""
        program = self.facts.busybox and self.agent.read(self.facts.busybox)
        if self.facts.busybox and program and images.is_static(program):
            images.provide_busybox(self.engine, (program, self._must([self.facts.busybox, "--list"]).split()))
        elif self.facts.architecture == os.uname().machine and images.static_busybox():
            images.provide_busybox(self.engine)

    def place(self, path: Path) -> str:
        for source, target in self._placed.items():
            if path.is_relative_to(source):
                return os.path.normpath(f"{target}/{path.relative_to(source)}")
        return str(path)

    def own(self, labels: dict[str, str]) -> None:
        self._note("labels", labels)

    def defer_cleanup(self, argv: list[str], env: dict[str, str]) -> None:
        self._note("commands", {"argv": argv, "env": {**env, **self.engine_env}})

    def sync(self) -> None:
        if "power-cut" in self.offers:
            self.agent.call("sync", patience=POWER_LIMIT_S)

    def reboot(self) -> None:
        def order() -> None:
            with contextlib.suppress(HostLost):  # it may go down before it answers
                code, said = self.agent.call("run", argv=self._runner.reboot)
                if code > 0:
                    raise Inconclusive(f"`{' '.join(self._runner.reboot)}` failed on {self.name}: {said}")

        self._restart("reboot", order)

    def power_cut(self, lose: str) -> None:
        """What is lost is up to the hardware."""

        def order() -> None:
            argv = self._runner.power_cut
            try:
                done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=POWER_LIMIT_S)
            except (OSError, subprocess.TimeoutExpired) as error:
                raise Inconclusive(f"the power command {argv[0]} failed: {type(error).__name__}") from None
            if done.returncode:  # its arguments may hold a password
                raise Inconclusive(
                    f"the power command {argv[0]} failed: {done.stderr.decode(errors='replace').strip()}"
                )

        self._restart("power-cut", order)

    def stop_engine(self) -> None:
        self._check_offer("engine-faults")
        self._note("engine_stopped", True)
        self._must(self._runner.stop_engine)

    def start_engine(self) -> None:
        self._check_offer("engine-faults")
        self._must(self._runner.start_engine)
        self._await("Docker", self._reach_engine)

    def fill(self, folder: str) -> bool:
        self._check_offer("fill-disk")
        self._note("filled", folder)
        return super().fill(folder)

    def _restart(self, need: str, order: Callable[[], None]) -> None:
        self._check_offer(need)
        before, old = self.agent.facts["boot_id"], self._connection
        self._keep(away_s=self._runner.boot_timeout + POWER_LIMIT_S * (need == "power-cut"))
        try:
            order()
        except Inconclusive:
            self._keep()
            raise

        def new_boot() -> None:
            fresh = Connection(self._runner, self._config, self._claim, min(self._runner.boot_timeout, CONNECT_LIMIT_S))
            try:
                if fresh.agent.facts["boot_id"] == before:
                    raise Inconclusive("its boot id has not changed")
                answer = fresh.agent.call("take_lease", token=self.token)
                if not answer["taken"] or (answer["record"] or {}).get("token") != self.token:
                    raise Inconclusive("its lease has passed to someone else")
            except BaseException:
                fresh.close(politely=False)
                raise
            self._connection, self.agent = fresh, fresh.agent

        self._await("a new boot", new_boot)
        if old:
            old.close(politely=False)
        self._keep()
        self._await("Docker", self._reach_engine)

    def _await(self, what: str, attempt: Callable[[], None]) -> None:
        deadline = time.monotonic() + self._runner.boot_timeout
        while True:
            try:
                return attempt()
            except Inconclusive as error:
                if time.monotonic() > deadline:
                    problem = (
                        f"{self.name} did not come back: waited {self._runner.boot_timeout:g}s for {what}; {error}"
                    )
                    self._broke(problem)
                    raise HostLost(problem) from None
            time.sleep(POLL_S)

    def _connect(self) -> None:
        self._connection = Connection(self._runner, self._config, self._claim)
        self.agent = self._connection.agent

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close(politely=not self.agent.lost)

    def _reach_engine(self) -> None:
        assert self._connection
        try:
            client = engine.connect({"DOCKER_HOST": f"unix://{self._connection.socket}"}, ENGINE_LIMIT_S)
        except Inconclusive:
            advice = "is it running, and is the account in the docker group?"
            raise Inconclusive(
                f"cannot reach Docker at {self._runner.docker_socket} on {self.name}; {advice}"
            ) from None
        self.engine = self._undo.enter_context(client)

    def _must(self, argv: list[str]) -> str:
        code, said = self.agent.call("run", argv=argv, limit=POWER_LIMIT_S, patience=POWER_LIMIT_S + 30)
        if code:
            raise Inconclusive(f"`{' '.join(argv)}` failed on {self.name}: {said}")
        return str(said)

    def _check_offer(self, need: str) -> None:
        if need not in self.offers:
            raise self._not_offered(need)

    def _note(self, key: str, value: object) -> None:
        assert self._record
        if value not in self._record.setdefault(key, []):
            self._record[key].append(value)
            self._keep()

    def _keep(self, away_s: float = 0) -> None:
        self.agent.call("keep_lease", record=self._record, away_s=away_s)

    def _release(self) -> None:
        """If the runner cannot be reached, the record stays there for the next lease."""
        assert self._record
        if self.agent.lost:
            self._broke(f"{self.name}: {self.agent.lost}")
            return
        try:
            self.agent.call("end")
            self._clear(self._record, abandoned=False)
            self.agent.call("keep_lease", record=None)
        except Exception as error:
            self._broke(f"{self.name} could not be cleared: {engine.explain(error)}")
            raise

    def _clear(self, record: dict[str, Any], abandoned: bool) -> None:
        marker = f"{MARKER}={record['token']}"
        for folder in record.get("filled", []):
            self.agent.call("unfill", folder=folder)
        if record.get("engine_stopped"):
            self._must(self._runner.start_engine)
        for command in record["commands"] if abandoned else ():
            self.agent.call("run", **command, limit=POWER_LIMIT_S, patience=POWER_LIMIT_S + 30)
        self.agent.call("kill_marked", marker=marker)
        self._reach_engine()
        for labels in record["labels"]:
            self.engine.remove_labelled(labels)
        try:
            self.agent.call("remove", path=record["work"])
        except Inconclusive:
            self.engine.empty_as_root(record["work"])
            self.agent.call("remove", path=record["work"])


def _packed(member: tarfile.TarInfo, buffer: io.BytesIO) -> tarfile.TarInfo | None:
    if buffer.tell() + member.size > MOST_LUGGAGE:
        raise Inconclusive(
            f"the fixture's folder is over {MOST_LUGGAGE >> 20} MiB; install the tool on the runner instead"
        )
    return None if os.path.basename(member.name) in (".git", ".venv", "__pycache__", "reports") else member


def _own_boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
