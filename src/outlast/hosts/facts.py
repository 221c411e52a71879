"""A shared host's facts, and the needs that they meet. They are measured, never declared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from docker import APIClient

from outlast.hosts.channel import Agent

SPARK_GPU = "GB10"


@dataclass(frozen=True)
class Facts:
    architecture: str
    os: str
    gpus: list[dict[str, Any]]
    nvidia_runtime: bool
    network: bool
    busybox: str | None
    docker: str

    @classmethod
    def measure(cls, agent: Agent, docker: APIClient, path: str) -> Facts:
        found, engine = agent.call("survey", path=path, patience=120), docker.info()
        runtime = found.pop("nvidia_hook") or "nvidia" in (engine.get("Runtimes") or {})
        return cls(**found, nvidia_runtime=runtime, docker=engine["ServerVersion"])

    @property
    def offers(self) -> frozenset[str]:
        """`gpu` is one that a container can use."""
        measured = {
            self.architecture: True,
            "network": self.network,
            "gpu": bool(self.gpus) and self.nvidia_runtime,
            "dgx-spark": any(SPARK_GPU in gpu["name"] for gpu in self.gpus),
        }
        return frozenset(need for need, met in measured.items() if met)

    def described(self) -> dict[str, str]:
        gpu = "none"
        if self.gpus:
            first = self.gpus[0]
            memory = f"{first['memory_mib']} MiB" if first["memory_mib"] else "memory not reported"
            gpu = f"{len(self.gpus)} x {first['name']}, driver {first['driver']}, {memory}"
        runtime = "present" if self.nvidia_runtime else "absent"
        return {
            "architecture": self.architecture,
            "OS": self.os,
            "GPU": gpu,
            "NVIDIA runtime": runtime,
            "Docker": self.docker,
        }
