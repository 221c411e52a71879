"""Reaching a Docker engine from the harness."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

import docker
import requests
from docker.constants import MINIMUM_DOCKER_API_VERSION
from docker.errors import APIError, DockerException, NotFound
from docker.utils import kwargs_from_env

from outlast.errors import Inconclusive

CALL_LIMIT_S = 30
TLS_VARIABLES = ("DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH")


def machine_endpoint() -> dict[str, str]:
    """The engine that the Docker CLI would use here, as environment variables.

    It is resolved once and handed to every client and child, because a fresh HOME hides Docker's contexts.
    """
    if url := os.environ.get("DOCKER_HOST"):
        return {"DOCKER_HOST": url, **{name: os.environ[name] for name in TLS_VARIABLES if name in os.environ}}
    folder = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker")
    context = os.environ.get("DOCKER_CONTEXT") or _json(folder / "config.json").get("currentContext") or "default"
    if context == "default":
        return {"DOCKER_HOST": "unix:///var/run/docker.sock"}
    digest = hashlib.sha256(context.encode()).hexdigest()
    url = _json(folder / "contexts/meta" / digest / "meta.json").get("Endpoints", {}).get("docker", {}).get("Host")
    if not url:
        raise Inconclusive(f"the Docker context '{context}' is not defined in {folder}")
    certificates = folder / "contexts/tls" / digest / "docker"
    tls = {"DOCKER_TLS_VERIFY": "1", "DOCKER_CERT_PATH": str(certificates)} if certificates.is_dir() else {}
    return {"DOCKER_HOST": url, **tls}


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text()))
    except (OSError, ValueError):
        return {}


def connect(endpoint: dict[str, str], limit: int = CALL_LIMIT_S) -> docker.APIClient:
    """The API version comes from a ping. The SDK would ask `/version`, for which the engine runs several programs."""

    def client(version: str) -> docker.APIClient:
        made = docker.APIClient(version=version, timeout=limit, **kwargs_from_env(endpoint))
        made.trust_env = False
        return made

    try:
        with client(MINIMUM_DOCKER_API_VERSION) as first:
            ping = first.get(f"{first.base_url}/_ping", timeout=limit)
        return client(ping.headers.get("Api-Version", "auto") if ping.ok else "auto")
    except (DockerException, requests.RequestException) as error:
        raise Inconclusive(f"cannot reach the Docker engine at {endpoint['DOCKER_HOST']}: {_cause(error)}") from None


def label_filter(labels: dict[str, str]) -> dict[str, Any]:
    return {"label": [f"{key}={value}" for key, value in labels.items()]}


def remove_labelled(client: docker.APIClient, labels: dict[str, str]) -> None:
    """Remove the containers, networks and volumes that carry all these labels."""
    if not labels:
        raise ValueError("an empty selector would match everything")
    selector = label_filter(labels)
    deadline = time.monotonic() + CALL_LIMIT_S
    while containers := client.containers(all=True, filters=selector):
        for container in containers:
            try:
                client.remove_container(container["Id"], v=True, force=True)
            except APIError as error:  # 404 and 409: it has gone, or is going
                if error.status_code not in (404, 409) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
    for network in client.networks(filters=selector):
        with contextlib.suppress(NotFound):
            client.remove_network(network["Id"])
    for volume in client.volumes(filters=selector)["Volumes"] or []:
        with contextlib.suppress(NotFound):
            client.remove_volume(volume["Name"])


def explain(error: BaseException) -> str:
    """One line for any error, without the layers that HTTP libraries wrap around the cause."""
    if isinstance(error, APIError):
        return f"the Docker engine refused: {error.explanation}"
    if isinstance(error, requests.RequestException | DockerException):
        return f"the Docker engine is unreachable: {_cause(error)}"
    return str(error) if isinstance(error, Inconclusive | OSError) else f"{type(error).__name__}: {error}"


def _cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)
