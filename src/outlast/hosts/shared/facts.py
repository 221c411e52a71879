"""A host's facts, and the needs that they meet. They are measured, never declared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Self

from outlast.agent.messages import GpuRecord
from outlast.hosts.protocol import Host

SPARK_GPU = "GB10"


@dataclass(frozen=True)
class Facts:
    architecture: str
    os: str
    gpus: list[GpuRecord]
    nvidia_runtime: bool
    network: bool  # Whether it has a default route.
    busybox: str | None  # The path of its busybox.
    systemd: bool
    docker: str  # The engine's version.

    @classmethod
    def of(cls, host: Host) -> Self:
        survey = host.agent.survey(host.path)
        engine = host.engine.info()
        return cls(
            architecture=survey["architecture"],
            os=survey["os"],
            gpus=survey["gpus"],
            nvidia_runtime=survey["nvidia_hook"] or "nvidia" in engine.runtimes,
            network=survey["network"],
            busybox=survey["busybox"],
            systemd=survey["systemd"],
            docker=engine.version,
        )

    @property
    def offers(self) -> frozenset[str]:
        offers = {self.architecture}
        if self.network:
            offers.add("network")
        if self.systemd:
            offers.add("systemd")
        if self.gpus and self.nvidia_runtime:  # A GPU counts only if a container can use it.
            offers.add("gpu")
        if any(SPARK_GPU in gpu["name"] for gpu in self.gpus):
            offers.add("dgx-spark")
        return frozenset(offers)

    def described(self) -> dict[str, str]:
        """Return the facts as `outlast doctor` prints them."""
        return {
            "architecture": self.architecture,
            "OS": self.os,
            "GPU": self._describe_gpus(),
            "NVIDIA runtime": "present" if self.nvidia_runtime else "absent",
            "Docker": self.docker,
        }

    def _describe_gpus(self) -> str:
        if not self.gpus:
            return "none"
        first = self.gpus[0]
        memory = f"{first['memory_mib']} MiB" if first["memory_mib"] else "memory not reported"
        return f"{len(self.gpus)} x {first['name']}, driver {first['driver']}, {memory}"
