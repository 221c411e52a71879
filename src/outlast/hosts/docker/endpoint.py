"""Finding the Docker engine that the Docker CLI would use on this machine."""

from __future__ import annotations

import os
from pathlib import Path

from docker.context import ContextAPI
from docker.context.config import get_current_context_name, get_tls_dir

from outlast.errors import Inconclusive

Endpoint = dict[str, str]  # DOCKER_HOST and, for TLS, the variables that go with it.

DEFAULT_URL = "unix:///var/run/docker.sock"
TLS_VARIABLES = ("DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH")


def machine_endpoint() -> Endpoint:
    """Return the environment variables that lead to this machine's engine.

    They are handed to every client and child, because a fresh HOME hides Docker's contexts.
    """
    if url := os.environ.get("DOCKER_HOST"):
        tls = {name: os.environ[name] for name in TLS_VARIABLES if name in os.environ}
        return {"DOCKER_HOST": url, **tls}
    name = os.environ.get("DOCKER_CONTEXT") or get_current_context_name() or "default"
    if name == "default":
        return {"DOCKER_HOST": DEFAULT_URL}
    return _context_endpoint(name)


def _context_endpoint(name: str) -> Endpoint:
    context = ContextAPI.get_context(name)
    if context is None or "docker" not in context.endpoints:
        folder = os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker"
        raise Inconclusive(f"the Docker context '{name}' is not defined in {folder}")
    endpoint = {"DOCKER_HOST": str(context.endpoints["docker"]["Host"])}
    certificates = get_tls_dir(name, "docker")
    if os.path.isdir(certificates):
        endpoint |= {"DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": certificates}
    return endpoint
