"""The tool under test on one host: its profile, with this scenario's values put in."""

from __future__ import annotations

import dataclasses
import functools
import glob
import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from outlast.agent import helpers
from outlast.context.registry.reader import RegistryReader
from outlast.errors import Disclaimed, Inconclusive, NotApplicable, Skipped, unknown
from outlast.files import placeholders
from outlast.files.profile import Profile, Program, Registry, Sequence, Verb
from outlast.hosts.protocol import Host
from outlast.model.commands import Invocation, Owner
from outlast.model.containers import Criteria
from outlast.model.registry import RegistryState
from outlast.model.snapshots import Snapshot

PLUGIN_ROOTS = ("/usr/local/lib", "/usr/local/libexec", "/usr/lib", "/usr/libexec")


class Tool:
    """Wherever a method takes an instance's name, None means the scenario's own instance, `${{ name }}`."""

    def __init__(
        self,
        profile: Profile,
        program: Path | str,
        host: Host,
        values: dict[str, str],
        previous: Path | str | None = None,
    ) -> None:
        """`values` is the scenario's own table, so what a step captures later shows here too.

        With `previous`, that release is the tool at first.
        """
        self.profile = profile
        self.name = profile.name
        self.secrets = {name: os.environ[name] for name in profile.file.secrets if os.environ.get(name)}
        self.helper_folder = f"{host.work}/bin"
        self.real_helper_folder = f"{host.work}/helpers"  # The programs in `helper_folder` run those in this one.
        self.shim_folder = f"{host.work}/shims"
        self.search_path = f"{self.helper_folder}:{host.path}"  # This is the tool's PATH without the shims.
        self.socket = f"{host.work}/docker.sock"  # This is the tool's DOCKER_HOST; see `ApiProxy`.
        self.may_use_proxy = "api-proxy" in host.offers
        self._host = host
        self._values = values

        for name, helper in profile.file.helpers.items():
            self._install_helper(name, profile.folder / helper, program)
        values |= {"fixture": host.place(profile.folder), "home": host.home}
        self._release = self._on_host(program)
        self._previous = self._on_host(previous) if previous else None
        self.is_the_previous_release = previous is not None
        self.look_for_executable()

    def _install_helper(self, name: str, path: Path, tool: Path | str) -> None:
        """A helper is started by a script that marks it as one. The tool itself may be listed, to get it on PATH."""
        agent = self._host.agent
        on_path, real = f"{self.helper_folder}/{name}", f"{self.real_helper_folder}/{name}"
        tools = [tool, *map(self.profile.build, [None, *self.profile.file.builds])]
        if name in tools or path.resolve() in [program.resolve() for program in tools if isinstance(program, Path)]:
            agent.link(on_path, self._host.place(path))
            return
        agent.link(real, self._host.place(path))
        agent.remove(on_path)  # It may be a link, which a write would follow.
        agent.write(on_path, f'#!/bin/sh\nexport {helpers.VARIABLE}=1\nexec {shlex.quote(real)} "$@"\n'.encode(), 0o755)

    def look_for_executable(self) -> None:
        """The profile's `setup` may install it, so it need not be there at first."""
        found = self._find(self._program)
        self.is_installed = found is not None
        self.executable = self._values["tool"] = found or self._program

    def _find(self, program: str) -> str | None:
        return self._host.agent.which(program, with_docker_plugins(self.search_path))

    @property
    def _program(self) -> str:
        return self._previous if self._previous and self.is_the_previous_release else self._release

    @property
    def has_a_previous_release(self) -> bool:
        return self._previous is not None

    @property
    def under_test(self) -> str:
        """The executable of the build under test, even while the previous release is the tool."""
        return (self._find(self._release) or self._release) if self.is_the_previous_release else self.executable

    def use_release(self, is_previous: bool) -> None:
        """Have all later commands run the previous release, or the new one."""
        self.is_the_previous_release = is_previous
        self.look_for_executable()

    def require_executable(self) -> None:
        if not self.is_installed:
            raise Skipped(missing_program(self._program))

    # Placeholders and paths.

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
        if written == "~" or written.startswith("~/"):
            written = written[2:]
        return posixpath.normpath(posixpath.join(self._host.home, written))

    def paths(self, written: list[str], names: list[str]) -> list[str]:
        """Each of these paths from the profile, for each of these instances."""
        return sorted({self.path(self.render(path, name)) for path in written for name in names})

    # Commands.

    def environment(self, *changes: Mapping[str, str | None], name: str | None = None) -> dict[str, str]:
        """The environment of a command. In `changes`, None unsets a variable."""
        host = self._host
        env: dict[str, str | None] = {
            "HOME": host.home,
            "PATH": f"{self.shim_folder}:{self.search_path}",
            "LANG": "C.UTF-8",
            "USER": host.user,
            "LOGNAME": host.user,
        }
        env |= host.login_env
        env |= {"DOCKER_HOST": f"unix://{self.socket}"} if self.may_use_proxy else host.engine_env
        env |= self.secrets
        env |= self._rendered(self.profile.file.env, name)
        env |= host.env
        for change in changes:
            env |= change
        # The marker comes last, so that nothing can hide a process from the run's clean-up.
        return {key: value for key, value in env.items() if value is not None} | host.marker

    def past_traps(self, env: dict[str, str]) -> dict[str, str]:
        """`env` without the proxy and the shims. Probes and glue neither suffer a fault nor spring one."""
        env = dict(env)
        if env.get("DOCKER_HOST") == f"unix://{self.socket}":
            env |= self._host.engine_env
        if "PATH" in env:
            env["PATH"] = env["PATH"].removeprefix(f"{self.shim_folder}:")
        return env

    def has_verb(self, name: str) -> bool:
        return name in self.profile.verbs

    def verb(self, name: str) -> Verb:
        if not self.has_verb(name):
            raise Inconclusive(unknown("verb", name, self.profile.verbs))
        return self.profile.verbs[name]

    def invocation(self, verb: Sequence, name: str | None = None, build: str | None = None) -> Invocation:
        """How to run a verb for one instance. With `build`, that build of the profile is run instead."""
        *earlier, last = (self._part(verb, program, name, build) for program in verb.commands or [verb])
        return dataclasses.replace(last, earlier=tuple(earlier), limit=verb.limit)

    def _part(self, verb: Sequence, program: Program, name: str | None, build: str | None) -> Invocation:
        """One command of a verb. It has the verb's `env` and `cwd`, unless it gives its own."""
        argv = self._argv(program, name, build)
        env = self.environment(self._rendered(verb.env | program.env, name), name=name)
        owner = self._owner(verb, program, argv)
        return Invocation(
            argv=argv,
            env=self.past_traps(env) if owner == "glue" else env,
            cwd=self.path(self.render(program.cwd if program.given("cwd") else verb.cwd, name)),
            stdin=self.render(program.stdin, name),
            sudo=verb.sudo or program.sudo,
            tty=verb.tty or program.tty,
            own_limit=program.timeout if verb.commands and program.given("timeout") else None,
            owner=owner,
        )

    def _owner(self, verb: Sequence, program: Program, argv: list[str]) -> Owner:
        if verb.stand_in or program.stand_in:
            return "glue"
        is_said = not verb.commands or not program.run or program.given("stand_in")
        runs_the_tool = re.search(
            rf"(?<![\w.-]){re.escape(posixpath.basename(self.executable))}(?![\w./-])", " ".join(argv)
        )
        return "tool" if is_said or runs_the_tool else "unknown"

    def _argv(self, verb: Program, name: str | None, build: str | None) -> list[str]:
        if verb.run:
            program, *arguments = verb.run
            if program.startswith("."):
                program = self._on_host(self.profile.program(program))
            return [self.render(word, name) for word in [program, *arguments]]
        program = self._on_host(self.profile.build(build)) if build else self.executable
        return [program, *(self.render(word, name) for word in verb.args)]

    def _on_host(self, program: Path | str) -> str:
        if isinstance(program, Path):
            return self._host.place(program)
        return placeholders.render(program, {"home": self._host.home})

    def _rendered(self, env: Mapping[str, str | None], name: str | None) -> dict[str, str | None]:
        return {key: None if value is None else self.render(value, name) for key, value in env.items()}

    # Containers.

    def criteria(self, name: str | None = None, role: str | None = None) -> Criteria:
        """What picks out an instance's Docker objects, or those with one role."""
        containers = self.profile.file.containers
        if not containers:
            raise NotApplicable(f"{self.name} has no containers")
        labels = containers.labels
        if role:
            if role not in containers.roles:
                raise Inconclusive(unknown("role", role, containers.roles))
            labels = labels | containers.roles[role]
        return Criteria(
            labels={self.render(key, name): self.render(value, name) for key, value in labels.items()},
            names=placeholders.render(containers.names, self.values(name), glob.escape) if containers.names else None,
        )

    # The registry.

    @property
    def registry(self) -> Registry:
        if not self.profile.file.registry:
            raise Disclaimed(f"{self.name} has no registry")
        return self.profile.file.registry

    def registry_file(self, name: str | None = None) -> str:
        return self.path(self.render(self.registry.file, name))

    def registry_files(self, names: list[str]) -> list[str]:
        """The files that hold the entries of these instances. A tool with no registry has none."""
        return self.paths([self.registry.file], names) if self.profile.file.registry else []

    @functools.cached_property
    def registry_reader(self) -> RegistryReader:
        return RegistryReader(self.registry)

    def registry_state(self, snapshot: Snapshot, name: str) -> RegistryState:
        """What the registry said about an instance when the snapshot was taken."""
        path = self.registry_file(name)
        if path not in snapshot.registries:
            raise Inconclusive(f"the instance '{name}' was not known when the snapshot was taken")
        query = self.registry_reader.query_for(self.values(name))
        return self.registry_reader.state(snapshot.registries[path], path, name, query)


def with_docker_plugins(path: str) -> str:
    """The tool may be a plugin of Docker's client: `docker compose` is a program called `docker-compose`."""
    folders = [os.path.expanduser("~/.docker"), *(f"{top}/docker" for top in PLUGIN_ROOTS)]
    return ":".join([path, *(f"{folder}/cli-plugins" for folder in folders)])


def find_here(program: Path | str) -> str | None:
    """Look for the tool on this machine."""
    return shutil.which(program, path=with_docker_plugins(os.environ.get("PATH", os.defpath)))


def missing_program(program: Path | str) -> str:
    problem = "is not an executable file" if "/" in str(program) else "is not on PATH"
    return f"the executable {program} {problem}; install it, or name it with --exe"
