"""Watching a tool make two instances, report on them and destroy one."""

from __future__ import annotations

import re
from dataclasses import dataclass

from outlast.context.command import Command
from outlast.context.registry.sqlite_format import JOURNAL_SUFFIXES
from outlast.init.draft.trial import Trial
from outlast.model.containers import Container
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.snapshots import RegistryFile
from outlast.player import stage

# What the host's own services write says nothing about the tool.
SYSTEM_FILES = ("/var/lib/systemd", "/var/lib/polkit-1", "/var/log/journal", "/etc/docker/key.json")
CLEARING_RULE = re.compile(r"^[DR]!? +(/\S+)", re.MULTILINE)
LARGEST_REGISTRY = 8 << 20
CLOCK_TICK_S = 1.1  # After this long, a time that is kept in seconds has changed.


@dataclass(frozen=True)
class Moment:
    files: dict[str, FileInfo]  # These are the files that have been written since the first command began.
    contents: dict[str, RegistryFile]  # These are those of them that have ever named an instance.
    containers: dict[str, Container]
    processes: list[str]


@dataclass(frozen=True)
class Story:
    """The names are of the instance that is destroyed, of the one that stays, and of one that was never made."""

    first: str
    second: str
    unknown: str
    home: str
    empty: Moment
    before_status: Moment
    one_made: Moment
    both_made: Moment
    asked_again: Moment
    one_destroyed: Moment
    answers: dict[str, Command]  # This is what `status` said of each name.
    mounts: list[str]  # These mount points are new.
    units: list[str]  # The tool's processes run in these systemd units.
    cleared_at_boot: list[str]  # Rules of tmpfiles clear these folders at every boot.

    @property
    def names(self) -> tuple[str, str]:
        return self.first, self.second


def watch(trial: Trial) -> Story:
    first, second, unknown = (stage.new_name() for _ in range(3))
    camera = _Camera(trial, [first, second])
    # These are read first, so that a rule by which the tool's own commands lose its state is not taken on trust.
    cleared_at_boot = CLEARING_RULE.findall(trial.context.host.agent.run(["systemd-tmpfiles", "--cat-config"]).output)
    moments = [camera.take()]
    for name in (first, second):
        trial.must_run("create", name)
        if name == first:
            moments.append(camera.take())
        if trial.context.tool.has_verb("works"):
            trial.must_come_to_succeed("works", name)
        trial.must_come_to_succeed("status", name)
        moments.append(camera.take())
    trial.context.waiter.pause(CLOCK_TICK_S)
    answers = {name: trial.must_come_to_succeed("status", name) for name in (first, second)}
    moments.append(camera.take())
    footprint = trial.context.host.agent.footprint()
    trial.must_run("destroy", first)
    moments.append(camera.take())
    answers[unknown] = trial.run("status", unknown)
    empty, before_status, one_made, both_made, asked_again, one_destroyed = moments
    return Story(
        first=first,
        second=second,
        unknown=unknown,
        home=trial.context.host.home,
        empty=empty,
        before_status=before_status,
        one_made=one_made,
        both_made=both_made,
        asked_again=asked_again,
        one_destroyed=one_destroyed,
        answers=answers,
        mounts=sorted(set(footprint["mounts"]) - set(camera.at_start["mounts"])),
        units=footprint["units"],
        cleared_at_boot=cleared_at_boot,
    )


class _Camera:
    def __init__(self, trial: Trial, names: list[str]) -> None:
        self._context = trial.context
        self._agent = trial.context.host.agent
        self._names = names
        self._naming: set[str] = set()
        self.at_start = self._agent.footprint()

    def take(self) -> Moment:
        written = [
            path
            for path, version in self._agent.footprint()["files"].items()
            if version != self.at_start["files"].get(path)
            and not any(is_at_or_below(path, top) for top in SYSTEM_FILES)
        ]
        files = self._agent.scan(written)
        small = [path for path, file in files.items() if file.kind == "file" and (file.size or 0) <= LARGEST_REGISTRY]
        for place, _ in self._agent.search(small, [], [name.encode() for name in self._names]):
            self._naming.add(place.removesuffix("-wal"))
        self._naming |= {path for path in small if any(name in path for name in self._names)}
        contents = {path: self._read(path, files) for path in small if path in self._naming}
        now = self._context.snapshots.refresh()
        return Moment(files, contents, now.containers, [process.line for process in now.processes.values()])

    def _read(self, path: str, files: dict[str, FileInfo]) -> RegistryFile:
        suffixes = [suffix for suffix in JOURNAL_SUFFIXES if path + suffix in files]
        return RegistryFile(self._agent.read(path), {s: self._agent.read(path + s) or b"" for s in suffixes})
