"""The `local` host: this machine and the engine that its Docker CLI would use, with a fresh HOME."""

from __future__ import annotations

import contextlib
import subprocess
from typing import Self

from outlast.errors import Inconclusive
from outlast.hosts import engine, images
from outlast.hosts.agent import Agent
from outlast.hosts.base import PYTHON, BaseHost, require
from outlast.hosts.channel import agent_command
from outlast.hosts.endpoint import machine_endpoint
from outlast.hosts.facts import Facts
from outlast.hosts.protocol import HostFiles

# Finding out whether the machine meets one of these takes time, so it is done only if a scenario asks.
MEASURED = frozenset({"systemd", "network", "gpu", "dgx-spark", "aarch64", "x86_64"})


class LocalHost(BaseHost):
    name = "local"
    shared = True

    @classmethod
    def open(cls, needs: frozenset[str], files: HostFiles) -> Self:
        endpoint = machine_endpoint()
        offers = frozenset({"tracing", "argument-watch"})
        if endpoint["DOCKER_HOST"].startswith("unix://"):
            offers |= {"api-proxy"}
        require(cls.name, offers | MEASURED, needs)
        host = cls(files)
        host.offers = offers
        host.engine_env = endpoint
        with host.starting():
            host._start()
            if needs & MEASURED:
                host.offers |= Facts.of(host).offers
                require(cls.name, host.offers, needs)
        return host

    @classmethod
    def describe(cls) -> str:
        return f"{cls.name}, with the engine at {machine_endpoint()['DOCKER_HOST']}"

    @classmethod
    def problem(cls) -> str | None:
        try:
            engine.connect(machine_endpoint(), limit_s=10).close()
        except Inconclusive as error:
            return f"{error}; start it with `sudo systemctl start docker`, or set DOCKER_HOST"
        return None

    def _start(self) -> None:
        home = self._claim.folder / "home"
        home.mkdir()
        self.home = str(home)
        self.work = str(self._claim.folder)
        process = subprocess.Popen(
            agent_command(PYTHON, "server"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._claim.env,
            cwd="/",
            start_new_session=True,
        )
        self._undo.callback(dismiss, process)
        self.engine = self._undo.enter_context(engine.connect(self.engine_env))
        images.provide_busybox_once(self.engine)
        assert process.stdout and process.stdin
        self.agent = Agent(process.stdout, process.stdin)

    def own(self, labels: dict[str, str]) -> None:
        self._claim.own_objects(self.engine_env, labels)

    def own_names(self, names: str) -> None:
        self._claim.own_objects(self.engine_env, {}, names)


def dismiss(process: subprocess.Popen[bytes]) -> None:
    """Close an agent's input, upon which it ends what it started, and wait for it."""
    assert process.stdin
    with contextlib.suppress(OSError):
        process.stdin.close()
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
