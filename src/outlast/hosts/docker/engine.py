"""The Docker client for Outlast's own calls, built on the Docker SDK. Every call has a deadline."""

from __future__ import annotations

import contextlib
import fnmatch
import functools
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from http import HTTPStatus
from typing import IO, Any, Self, TypeVar

import requests
from docker import APIClient
from docker.constants import MINIMUM_DOCKER_API_VERSION
from docker.errors import APIError, DockerException
from docker.utils import kwargs_from_env

from outlast.errors import Inconclusive
from outlast.hosts.docker import deadlines, tasks
from outlast.hosts.docker.endpoint import Endpoint
from outlast.hosts.errors import EngineRefused, EngineUnreachable, one_line
from outlast.model.containers import Container, Criteria, EngineEvent, EngineInfo, Image, Limits, Network, Volume

Item = TypeVar("Item")

BUSYBOX = "outlast/busybox"  # The image that Outlast puts on each host's engine.
CALL_LIMIT_S = 30
STREAM_LIMIT_S = 600  # For the whole of a log, or of a volume's data.
IMAGE_LIMIT_S = 4 * 3600  # An image may have tens of gigabytes, and go over a network.
EMPTYING_LIMIT_S = 120
CHUNK = 256 << 10
ARCHIVE_IN_MEMORY = 1 << 20  # A larger archive of a volume goes to a temporary file.
BUILT_IN_NETWORKS = ("bridge", "host", "none")
DEFAULT_CPU_PERIOD = 100_000


class DockerEngine:
    """A host's Docker engine, reached directly, so that no trap on the tool's API calls is in the way.

    Every call has a deadline. A call raises `EngineUnreachable` if the engine is down or too slow, and `EngineRefused`
    if it answers with an error. Where a method takes labels, it covers the objects that have all of them.
    """

    def __init__(self, client: APIClient | None, limit_s: float = CALL_LIMIT_S, stream_limit_s: float = STREAM_LIMIT_S):
        self._client = client
        self._limit_s = limit_s
        self._stream_limit_s = stream_limit_s
        self.time_of_day: Callable[[], float] = time.time  # The engine's own clock may differ from ours.

    @property
    def client(self) -> APIClient:
        assert self._client, "a subclass that is given no client has to make one"
        return self._client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._client:
            self._client.close()

    # Looking

    def info(self) -> EngineInfo:
        info = self._call(self.client.info)
        return EngineInfo(version=info["ServerVersion"], runtimes=frozenset(info.get("Runtimes") or ()))

    def containers(self, labels: Mapping[str, str] | None = None, names: str | None = None) -> list[Container]:
        """Return the containers, whether they run or not. `names` is a pattern that their names must match.

        A service's old tasks are left out.
        """
        found = []
        for container_id in self._container_ids(labels, names):
            with _ignoring(HTTPStatus.NOT_FOUND):  # It was removed after it was listed.
                found.append(parse_container(self.inspect(container_id)))
        return tasks.without_the_replaced(found)

    def volumes(self, labels: Mapping[str, str] | None = None) -> list[Volume]:
        listed = self._call(lambda: self.client.volumes(filters=label_filter(labels)))["Volumes"] or []
        return [_parse_volume(volume) for volume in listed]

    def networks(self, labels: Mapping[str, str] | None = None) -> list[Network]:
        """Return the networks, except the built-in ones, which the engine makes anew whenever it starts."""
        listed = self._call(lambda: self.client.networks(filters=label_filter(labels)))
        return [
            Network(network["Id"], network["Name"], network["Labels"] or {})
            for network in listed
            if network["Name"] not in BUILT_IN_NETWORKS
        ]

    def command_lines(self, container_id: str) -> list[str]:
        rows = self._call(lambda: self.client.top(container_id))["Processes"] or []
        return [row[-1] for row in rows]

    def entry_command(self, container_id: str) -> str:
        """Return the command line that a container starts with."""
        inspected = self.inspect(container_id)
        return " ".join([inspected["Path"], *inspected["Args"]])

    def inspect_text(self, container_id: str) -> str:
        return json.dumps(self.inspect(container_id), indent=1)

    def logs(self, container_id: str, tail: int | None = None) -> Iterator[bytes]:
        """Yield what a container has logged so far, or only its last `tail` lines."""
        return self._stream(
            lambda: self.client.logs(container_id, stream=True, follow=False, tail="all" if tail is None else tail)
        )

    def events(self) -> list[EngineEvent]:
        """Return the events so far. The engine keeps only its last 256, and only in memory."""
        # A whole second would drop the newest events, or wait for the next second.
        now: Any = f"{self.time_of_day():.3f}"
        events = self._call(lambda: list(self.client.events(since=1, until=now, decode=True)))
        return [
            EngineEvent(event["time"], event["Type"], event["Action"], event["Actor"].get("Attributes") or {})
            for event in events
        ]

    @contextlib.contextmanager
    def volume_archive(self, volume: str, labels: Mapping[str, str]) -> Iterator[IO[bytes]]:
        """Open a tar file of a volume's data, whose members are below `data`.

        It is read through a container that is never started, which works on any engine and needs no root. That
        container has these labels, so pass them to `Host.own` first.
        """
        with tempfile.SpooledTemporaryFile(ARCHIVE_IN_MEMORY) as archive:
            with self._helper_container(["true"], f"{volume}:/data:ro", labels) as reader:
                for chunk in self._stream(lambda: self.client.get_archive(reader, "/data", CHUNK)[0]):
                    archive.write(chunk)
            archive.seek(0)
            yield archive

    def unpack_in_volume(self, volume: str, archive: bytes, labels: Mapping[str, str]) -> None:
        """Add the members of a tar file to a volume. See `volume_archive` for `labels`."""
        with self._helper_container(["true"], f"{volume}:/data", labels) as writer:
            self._call(lambda: self.client.put_archive(writer, "/data", archive))

    # Changing containers

    def start(self, container_id: str) -> None:
        self._call(lambda: self.client.start(container_id))

    def stop(self, container_id: str, grace_s: int) -> None:
        """Send TERM and, after `grace_s`, KILL."""
        self._call(lambda: self.client.stop(container_id, timeout=grace_s), self._limit_s + grace_s)

    def kill(self, container_id: str, signal: str | int) -> None:
        self._call(lambda: self.client.kill(container_id, signal))

    def pause(self, container_id: str) -> None:
        self._call(lambda: self.client.pause(container_id))

    def unpause(self, container_id: str) -> None:
        self._call(lambda: self.client.unpause(container_id))

    def restart_unless_stopped(self, container_id: str) -> None:
        """Give it that restart policy."""
        policy: Any = {"Name": "unless-stopped"}
        self._call(lambda: self.client.update_container(container_id, restart_policy=policy))

    def rename(self, container_id: str, name: str) -> None:
        self._call(lambda: self.client.rename(container_id, name))

    def remove(self, container_id: str, volumes: bool = False) -> None:
        """Remove a container, even if it runs. With `volumes`, its anonymous volumes go too."""
        self._call(lambda: self.client.remove_container(container_id, v=volumes, force=True))

    def clone(self, container_id: str, name: str) -> str:
        """Create a container with the same image, labels and settings, and return its id. It is not started."""
        original = self.inspect(container_id)
        settings = {**original["Config"], "HostConfig": original["HostConfig"]}
        return str(self._call(lambda: self.client.create_container_from_config(settings, name))["Id"])

    # Images

    def images(self) -> list[Image]:
        """Return an item for each tag."""
        listed = self._call(self.client.images)
        return [Image(tag, image["Labels"] or {}) for image in listed for tag in image["RepoTags"] or []]

    def has_image(self, name: str) -> bool:
        with _ignoring(HTTPStatus.NOT_FOUND):
            self._call(lambda: self.client.inspect_image(name))
            return True
        return False

    def architecture_of(self, image: str) -> str:
        """Return Docker's name for the processor that an image is for."""
        return str(self._call(lambda: self.client.inspect_image(image))["Architecture"])

    def import_image(self, name: str, root_archive: bytes | IO[bytes], changes: list[str]) -> None:
        """Make an image from a tar file of its root. `changes` are Dockerfile instructions, such as CMD."""
        with self._patient_client() as client:
            self._call(lambda: client.import_image_from_data(root_archive, name, changes=changes), IMAGE_LIMIT_S)

    def save_image(self, name: str) -> Iterator[bytes]:
        """Yield what `docker save` writes."""
        with self._patient_client() as client, _translating_errors():
            yield from deadlines.stream(lambda: client.get_image(name, CHUNK), IMAGE_LIMIT_S, IMAGE_LIMIT_S)

    def load_image(self, archive: Iterable[bytes]) -> list[str]:
        """Load what `docker save` wrote, and return the errors that the engine reports."""
        with self._patient_client() as client:
            replies = self._call(lambda: list(client.load_image(archive)), IMAGE_LIMIT_S)
        return [reply["error"] for reply in replies if "error" in reply]

    @contextlib.contextmanager
    def _patient_client(self) -> Iterator[APIClient]:
        """An engine is silent for minutes while it packs or unpacks a large image."""
        usual, self.client.timeout = self.client.timeout, IMAGE_LIMIT_S
        try:
            yield self.client
        finally:
            self.client.timeout = usual

    # Cleaning up

    def remove_labelled(self, labels: Mapping[str, str]) -> None:
        if not labels:
            raise ValueError("an empty selector would match everything")
        self._remove_all(Criteria(dict(labels)))

    def remove_named(self, names: str) -> None:
        if not names.strip("*?"):
            raise ValueError("this pattern would match everything")
        self._remove_all(Criteria(names=names))

    def _remove_all(self, criteria: Criteria) -> None:
        deadline = time.monotonic() + self._limit_s
        while container_ids := self._container_ids(criteria.labels, criteria.names):
            for container_id in container_ids:
                try:
                    self.remove(container_id, volumes=True)
                except EngineRefused as refusal:
                    gone_or_going = refusal.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
                    if not gone_or_going or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)
        for network in filter(criteria.matches, self.networks(criteria.labels)):
            with _ignoring(HTTPStatus.NOT_FOUND):
                self._call(functools.partial(self.client.remove_network, network.id))
        for volume in filter(criteria.matches, self.volumes(criteria.labels)):
            with _ignoring(HTTPStatus.NOT_FOUND):
                self._call(functools.partial(self.client.remove_volume, volume.name))

    def empty_as_root(self, folder: str) -> None:
        """Empty a folder of the run's own, in which a container has left files that only root can remove."""
        self._run_as_root(["sh", "-c", "cd /folder && rm -rf ./* ./.[!.]*"], f"{folder}:/folder")

    def remove_cgroups_as_root(self, folders: list[str]) -> None:
        """Remove a host's cgroups, and its run's if those are then empty."""
        script = 'for top; do find "/machine$top" -depth -type d -exec rmdir {} +; rmdir "/machine${top%/*}"; done'
        self._run_as_root(["sh", "-c", script, "sh", *folders], "/sys/fs/cgroup:/machine/sys/fs/cgroup")

    def _run_as_root(self, command: list[str], bind: str) -> None:
        with self._helper_container(command, bind, {}) as remover:
            self.start(remover)
            self._call(lambda: self.client.wait(remover, timeout=EMPTYING_LIMIT_S), EMPTYING_LIMIT_S)

    @contextlib.contextmanager
    def _helper_container(self, command: list[str], bind: str, labels: Mapping[str, str]) -> Iterator[str]:
        """Create a busybox container with one mount and no network, yield its id, and remove it."""
        settings = self.client.create_host_config(binds=[bind], network_mode="none")
        created = self._call(
            lambda: self.client.create_container(BUSYBOX, command, host_config=settings, labels=dict(labels))
        )
        try:
            yield created["Id"]
        finally:
            self.remove(created["Id"])

    def _container_ids(self, labels: Mapping[str, str] | None, names: str | None) -> list[str]:
        listed = self._call(lambda: self.client.containers(all=True, filters=label_filter(labels)))
        if names:
            listed = [found for found in listed if any(fnmatch.fnmatchcase(name[1:], names) for name in found["Names"])]
        return [container["Id"] for container in listed]

    def inspect(self, container_id: str) -> dict[str, Any]:
        return dict(self._call(lambda: self.client.inspect_container(container_id)))

    def _call(self, work: Callable[[], Item], limit_s: float | None = None) -> Item:
        with _translating_errors():
            return deadlines.call(work, limit_s or self._limit_s)

    def _stream(self, source: Callable[[], Iterable[Item]]) -> Iterator[Item]:
        with _translating_errors():
            yield from deadlines.stream(source, self._stream_limit_s, silence_s=self._limit_s)


def connect(endpoint: Endpoint, limit_s: int = CALL_LIMIT_S) -> DockerEngine:
    """Reach an engine. `limit_s` is the deadline of an ordinary call, this one included."""

    def new_client(version: str) -> APIClient:
        client = APIClient(version=version, timeout=limit_s, **kwargs_from_env(endpoint))
        client.trust_env = False
        return client

    def negotiate() -> APIClient:
        # A ping gives the API version. The SDK would ask `/version`, for which the engine runs several programs.
        with new_client(MINIMUM_DOCKER_API_VERSION) as client:
            ping = client.get(f"{client.base_url}/_ping", timeout=limit_s)
        return new_client(ping.headers.get("Api-Version", "auto") if ping.ok else "auto")

    try:
        return DockerEngine(deadlines.call(negotiate, limit_s), limit_s)
    except (DockerException, requests.RequestException, TimeoutError) as error:
        url = endpoint["DOCKER_HOST"]
        raise EngineUnreachable(f"cannot reach the Docker engine at {url}: {_root_cause(error)}") from None


def label_filter(labels: Mapping[str, str] | None) -> dict[str, Any]:
    if not labels:
        return {}
    return {"label": [f"{key}={value}" for key, value in labels.items()]}


def parse_container(inspected: dict[str, Any]) -> Container:
    """Convert what `docker inspect` gives."""
    state, config, host_config = inspected["State"], inspected["Config"], inspected["HostConfig"]
    mounts = [f"{mount.get('Name') or mount['Source']}:{mount['Destination']}" for mount in inspected["Mounts"]]
    return Container(
        id=inspected["Id"],
        name=inspected["Name"].lstrip("/"),
        state=state["Status"],
        exit_code=state["ExitCode"],
        out_of_memory=state["OOMKilled"],
        started=state["StartedAt"],
        restarts=inspected["RestartCount"],
        restart_policy=host_config["RestartPolicy"]["Name"] or "no",
        image=config["Image"],
        labels=config["Labels"] or {},
        limits=_parse_limits(host_config),
        mounts=sorted(mounts),
        pid=state["Pid"],
        access=_parse_access(host_config),
        settings=json.dumps([config, host_config]),
    )


def _parse_access(host_config: dict[str, Any]) -> dict[str, str]:
    devices = [device["PathInContainer"] for device in host_config.get("Devices") or []]
    devices += [json.dumps(request["Capabilities"]) for request in host_config.get("DeviceRequests") or []]
    network = host_config.get("NetworkMode")
    return {
        "published ports": ", ".join(sorted(host_config.get("PortBindings") or {})) or "none",
        "devices": ", ".join(sorted(devices)) or "none",
        "network": network if network in ("none", "host") else "a bridge",
        "privileges": "all" if host_config.get("Privileged") else ", ".join(host_config.get("CapAdd") or []) or "none",
    }


def _parse_volume(listed: dict[str, Any]) -> Volume:
    is_plain = listed.get("Driver") == "local" and not listed.get("Options")
    folder = listed["Mountpoint"] if is_plain else None
    return Volume(listed["Name"], listed["Labels"] or {}, folder, listed.get("CreatedAt"))


def _parse_limits(host_config: dict[str, Any]) -> Limits:
    # Docker has two ways to limit the CPU: `--cpus`, and a quota of each period.
    cpus = (host_config.get("NanoCpus") or 0) / 1e9
    if not cpus:
        quota = max(host_config.get("CpuQuota") or 0, 0)
        cpus = quota / (host_config.get("CpuPeriod") or DEFAULT_CPU_PERIOD)
    return Limits(
        cpus=cpus,
        memory=host_config.get("Memory") or 0,
        memory_swap=host_config.get("MemorySwap") or 0,
        pids=host_config.get("PidsLimit") or 0,
    )


def explain(error: BaseException) -> str:
    """Return one line for any error, including those that the SDK raises in a user's own step."""
    if isinstance(error, DockerException | requests.RequestException):
        return str(_translate(error))
    return one_line(error)


@contextlib.contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except (DockerException, requests.RequestException, TimeoutError) as error:
        raise _translate(error) from None


def _translate(error: Exception) -> Inconclusive:
    if isinstance(error, APIError):
        return EngineRefused(f"the Docker engine refused: {error.explanation}", error.status_code)
    return EngineUnreachable(f"the Docker engine is unreachable: {_root_cause(error)}")


def _root_cause(error: BaseException) -> str:
    """Describe the innermost error, without the layers that the HTTP libraries wrap around it."""
    if isinstance(error, TimeoutError):
        return "timed out"
    while inner := error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error)


@contextlib.contextmanager
def _ignoring(status: HTTPStatus) -> Iterator[None]:
    try:
        yield
    except EngineRefused as refusal:
        if refusal.status != status:
            raise
