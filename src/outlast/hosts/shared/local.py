"""The `local` host: this machine and the engine that its Docker CLI would use, with a fresh HOME."""

from __future__ import annotations

from typing import Self

from outlast.errors import Inconclusive
from outlast.hosts.base_host import BaseHost, require
from outlast.hosts.client.agent import Agent
from outlast.hosts.docker import engine, images
from outlast.hosts.docker.endpoint import machine_endpoint
from outlast.hosts.protocol import HostRequest
from outlast.hosts.shared import local_agent
from outlast.hosts.shared.facts import Facts

# Finding out whether the machine meets one of these takes time, so it is done only if a scenario asks.
MEASURED = frozenset({"systemd", "network", "gpu", "dgx-spark", "aarch64", "x86_64"})


class LocalHost(BaseHost):
    name = "local"
    shared = True

    def __init__(self, files: HostRequest) -> None:
        token, self._agent_process = local_agent.take()
        super().__init__(files, token)
        self._undo.callback(local_agent.dismiss, self._agent_process)

    @classmethod
    def open(cls, needs: frozenset[str], files: HostRequest) -> Self:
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
        self.engine = self._undo.enter_context(engine.connect(self.engine_env))
        images.provide_busybox_once(self.engine)
        assert self._agent_process.stdout and self._agent_process.stdin
        self.agent = Agent(self._agent_process.stdout, self._agent_process.stdin)
        local_agent.start_a_spare()

    def own(self, labels: dict[str, str]) -> None:
        self._claim.own_objects(self.engine_env, labels)

    def own_names(self, names: str) -> None:
        self._claim.own_objects(self.engine_env, {}, names)
