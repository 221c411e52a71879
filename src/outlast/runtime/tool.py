"""The tool under test on one host: its profile with this scenario's values in."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jmespath

from outlast.errors import Inconclusive, NotApplicable, Skipped, unknown
from outlast.files import placeholders
from outlast.files.profile import Profile, Verb
from outlast.files.types import in_query
from outlast.hosts.ledger import MARKER
from outlast.hosts.protocol import Host
from outlast.runtime import registry
from outlast.runtime.command import Invocation


class Tool:
    def __init__(self, profile: Profile, program: Path | str, host: Host, values: dict[str, str]) -> None:
        """`values` is the scenario's own table; what a step captures later shows here too."""
        self.profile, self.name = profile, profile.name
        self._host, self._values = host, values
        self.secrets = {name: os.environ[name] for name in profile.file.secrets if os.environ.get(name)}
        self.search_path = f"{host.work}/bin:{host.path}"
        written = host.place(program) if isinstance(program, Path) else program
        found = host.agent.call("which", program=written, path=self.search_path)
        if not found:
            raise Skipped(missing_program(program))
        self.executable: str = found
        values |= {"fixture": host.place(profile.folder), "home": host.home, "tool": found}

    def values(self, name: str | None = None) -> dict[str, str]:
        """The placeholders' values for one instance."""
        values = {**self._values, "name": name or self._values["name"]}
        if self.profile.file.registry:
            values["registry_file"] = self.path(placeholders.render(self.profile.file.registry.file, values))
        return values

    def render(self, template: str, name: str | None = None) -> str:
        return placeholders.render(template, self.values(name))

    def path(self, written: str) -> str:
        """An absolute path on the host. `~` and relative paths start at the tool's HOME."""
        relative = written[2:] if written == "~" or written.startswith("~/") else written
        return posixpath.normpath(posixpath.join(self._host.home, relative))

    def environment(self, *changes: Mapping[str, str | None], name: str | None = None) -> dict[str, str]:
        host = self._host
        engine = {"DOCKER_HOST": f"unix://{self.socket}"} if "api-proxy" in host.offers else host.engine_env
        base = {"HOME": host.home, "PATH": f"{host.work}/shims:{self.search_path}", "LANG": "C.UTF-8", **engine}
        merged: dict[str, str | None] = {
            **base,
            **self.secrets,
            **self._rendered(self.profile.file.env, name),
            **host.env,
        }
        for change in changes:
            merged |= change
        return {**{key: value for key, value in merged.items() if value is not None}, MARKER: host.token}

    def past_traps(self, env: dict[str, str]) -> dict[str, str]:
        """`env` without the proxy and the shims. A probe must neither suffer a fault nor count as springing it."""
        direct = self._host.engine_env if env.get("DOCKER_HOST") == f"unix://{self.socket}" else {}
        path = {"PATH": env["PATH"].removeprefix(f"{self._host.work}/shims:")} if "PATH" in env else {}
        return {**env, **direct, **path}

    @property
    def socket(self) -> str:
        """The tool's DOCKER_HOST: a link to the engine, which `break-api` turns to the proxy."""
        return f"{self._host.work}/docker.sock"

    def verb(self, name: str) -> Verb:
        if name not in self.profile.file.verbs:
            raise Inconclusive(unknown("verb", name, self.profile.file.verbs))
        return self.profile.file.verbs[name]

    def invocation(self, verb: Verb, name: str | None = None, build: str | None = None) -> Invocation:
        if verb.run:
            argv = [self._placed(self.profile.program(verb.run[0]) if verb.run[0][0] == "." else verb.run[0])]
            argv = [self.render(word, name) for word in [*argv, *verb.run[1:]]]
        else:
            program = self._placed(self.profile.build(build)) if build else self.executable
            argv = [program, *(self.render(word, name) for word in verb.args)]
        env = self.environment(self._rendered(verb.env, name), name=name)
        return Invocation(
            argv, env, self.path(self.render(verb.cwd, name)), self.render(verb.stdin, name), verb.timeout
        )

    def labels(self, name: str | None = None, role: str | None = None) -> dict[str, str]:
        containers = self.profile.file.containers
        if not containers:
            raise Inconclusive(f"the profile {self.name} has no `containers` to find them by")
        if role and role not in containers.roles:
            raise Inconclusive(unknown("role", role, containers.roles))
        labels = {**containers.labels, **containers.roles.get(role or "", {})}
        return {self.render(key, name): self.render(value, name) for key, value in labels.items()}

    def paths(self, written: list[str], names: list[str]) -> list[str]:
        return sorted({self.path(self.render(path, name)) for path in written for name in names})

    def registry_file(self, name: str | None = None) -> str:
        if not self.profile.file.registry:
            raise NotApplicable(f"{self.name} has no registry")
        return self.values(name)["registry_file"]

    def entry(self, data: bytes, name: str | None = None) -> Any:
        """An instance's entry in these bytes of the registry, or None. Raises Damaged."""
        declared = self.profile.file.registry
        assert declared
        content = registry.parse(data, self.registry_file(name), declared.format)
        if declared.entry:
            content = jmespath.search(placeholders.render(declared.entry, self.values(name), in_query), content)
        return None if content == [] or content is False else content

    def _placed(self, program: Path | str) -> str:
        return self._host.place(program) if isinstance(program, Path) else program

    def _rendered(self, env: Mapping[str, str | None], name: str | None) -> dict[str, str | None]:
        return {key: value and self.render(value, name) for key, value in env.items()}


def missing_program(program: Path | str) -> str:
    where = "is not an executable file" if "/" in str(program) else "is not on PATH"
    return f"the executable {program} {where}; install it, or name it with --exe"
