"""Outlast's own client for an engine that may be dormant; see `outlast.agent.machine.dormant`."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping

from docker import APIClient

from outlast.hosts.client.agent import Agent
from outlast.hosts.docker.engine import CALL_LIMIT_S, DockerEngine
from outlast.model.containers import Container, EngineEvent, Network, Volume


class DormantEngine(DockerEngine):
    """An engine that has never run holds no objects, so listing them does not wake it. Every other call does."""

    def __init__(self, agent: Agent, wake: Callable[[], APIClient]) -> None:
        super().__init__(None, CALL_LIMIT_S * agent.stretch)
        self._agent = agent
        self._wake = wake
        self._lock = threading.Lock()

    @property
    def client(self) -> APIClient:
        with self._lock:
            self._client = self._client or self._wake()
            return self._client

    def containers(self, labels: Mapping[str, str] | None = None, names: str | None = None) -> list[Container]:
        return [] if self._is_dormant() else super().containers(labels, names)

    def volumes(self, labels: Mapping[str, str] | None = None) -> list[Volume]:
        return [] if self._is_dormant() else super().volumes(labels)

    def networks(self, labels: Mapping[str, str] | None = None) -> list[Network]:
        return [] if self._is_dormant() else super().networks(labels)

    def events(self) -> list[EngineEvent]:
        return [] if self._is_dormant() else super().events()

    def _is_dormant(self) -> bool:
        return self._client is None and self._agent.is_engine_dormant()
