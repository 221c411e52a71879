"""A profile: how to drive one tool, and where it keeps its state."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from outlast.errors import unknown
from outlast.files import lists, placeholders
from outlast.files.document import Place
from outlast.files.types import (
    Arguments,
    Duration,
    Environment,
    HostPath,
    LabelValue,
    Many,
    Model,
    Names,
    Pattern,
    Text,
    Texts,
    Variable,
    Word,
    at,
    checked_pattern,
    checked_query,
)
from outlast.model.commands import COMMAND_LIMIT_S

ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz")
PREVIOUS_BUILD = (
    "previous"  # Unless `--previous` or `upgrade-from` names others, users upgrade from the build of this name.
)
MAIN_VERBS = ("create", "destroy", "status", "start")
OTHER_VERB_LIMIT_S = 30  # Any other verb that takes longer may be one that never returns, such as `logs -f`.
SETUP_PLACEHOLDERS = ("fixture", "home", "tool")  # The others differ from one scenario to the next.


class Program(Model):
    """One command to run."""

    main = "args"
    args: Arguments = Field([], description="Arguments after the command.")
    run: Arguments = Field([], description="A fixture's own program to start instead of the tool, with its arguments.")
    env: Environment = Field({}, description="More environment variables; `null` unsets one.")
    stdin: str = Field("", description="Text for standard input.")
    cwd: str = Field("~", description="The working folder.")
    sudo: bool = Field(False, description="Run it through `sudo`, keeping HOME.")
    tty: bool = Field(False, description="Run it on a terminal, on which `stdin` is typed.")
    timeout: Duration = Field(COMMAND_LIMIT_S, description="When the command is ended.")
    stand_in: bool = Field(
        False, description="The user or the fixture does this. It gets no fault, and is never blamed."
    )

    @model_validator(mode="after")
    def _check_args_or_run(self) -> Self:
        if len(self.given("args", "run")) > 1:
            raise at("run", "give `args` or `run`, not both")
        return self


class Sequence(Program):
    commands: list[Program] = Field(
        [], min_length=1, description="Several commands. The first that fails ends the verb."
    )

    @model_validator(mode="after")
    def _check_commands_stand_alone(self) -> Self:
        if self.commands and (given := self.given("args", "run", "stdin")):
            raise at(given[0], f"with `commands`, give `{given[0]}` in the command that it is for")
        return self

    @model_validator(mode="after")
    def _stand_in_if_every_command_does(self) -> Self:
        if self.commands and all(program.stand_in for program in self.commands):
            return self.model_copy(update={"stand_in": True})
        return self

    @property
    def limit(self) -> float:
        """How long all its commands may take together."""
        if self.commands and not self.given("timeout"):
            return sum(program.timeout for program in self.commands)
        return self.timeout

    @property
    def runs_the_tool(self) -> bool:
        """Whether any of its commands is the tool, and not a program of the fixture."""
        return any(not program.run for program in self.commands or [self])


class Variant(Model):
    main = "args"
    args: Arguments = Field([], description="More arguments, after the verb's own.")
    env: Environment = Field({}, description="More environment variables, for this one command.")

    @model_validator(mode="after")
    def _check_it_varies_something(self) -> Self:
        if not self.args and not self.env:
            raise ValueError("give `args` or `env`")
        return self

    @property
    def options(self) -> dict[str, object]:
        """The options of the `tool` step that give it."""
        return {key: value for key, value in (("args", list(self.args)), ("env", dict(self.env))) if value}


class Verb(Sequence):
    """One thing that a user does with the tool."""

    variants: Texts[Variant] = Field([], description="Other settings that users give it. A sweep tries each.")


class Installer(Sequence):
    timeout: Duration = Field(1800, description="When it is ended, however many commands it has.")

    @property
    def limit(self) -> float:
        return self.timeout


class Boot(Sequence):
    ready: Pattern | None = Field(
        None, description="For a program that stays in the foreground: the output to wait for."
    )


class Data(Model):
    put: Verb = Field(description="Stores `${{ value }}` in the instance.")
    get: Verb = Field(description="Prints the value that was last stored, among other text if need be.")


RegistryFormat = Literal["json", "jsonl", "jsonc", "yaml", "toml", "ini", "env", "xml", "text", "sqlite", "opaque"]


class Registry(Model):
    main = "file"
    file: HostPath = Field(description="The file that records instances.")
    format: RegistryFormat | None = Field(None, description="By default, told from the file.")
    entry: Word | None = Field(
        None,
        description="JMESPath of an instance's entry; for `text`, a regular expression. Left out, the whole file is.",
    )
    query: Text | None = Field(None, description="For `sqlite`: a SELECT with `:name` bound. Its rows are the entry.")
    ignore: Many[Word] = Field([], description="Fields of the entry that comparisons leave out, as `a` or `a.b`.")
    may_be_empty: bool = Field(False, description="An empty file means no entries. Without this, it is damage.")

    @field_validator("entry")
    @classmethod
    def _check_entry(cls, entry: str | None, info: ValidationInfo) -> str | None:
        return entry and (checked_pattern(entry) if info.data.get("format") == "text" else checked_query(entry))

    @model_validator(mode="after")
    def _check_keys_fit_the_format(self) -> Self:
        if self.format == "text" and not self.entry:
            raise at("format", "`text` needs an `entry`: a regular expression, such as '^${{ name }},.*'")
        if self.format == "sqlite" and not self.query:
            raise at("format", "`sqlite` needs a `query`, such as SELECT * FROM boxes WHERE name = :name")
        if self.query and self.format not in (None, "sqlite"):
            raise at("query", "`query` is for `sqlite`; the other formats take `entry`")
        if self.query and placeholders.OPENING in self.query:
            raise at("query", "a query takes no placeholder; write :name, with no quotes, for the instance's name")
        if self.format == "opaque" and (given := self.given("entry", "ignore")):
            raise at(given[0], f"`{given[0]}` has no effect with `opaque`, which has no fields")
        return self


class Containers(Model):
    labels: dict[Word, LabelValue] = Field({}, min_length=1, description="The labels of one instance's Docker objects.")
    names: Word | None = Field(None, description="Or, or as well: a pattern for their names, with `*` and `?`.")
    roles: dict[Word, dict[Word, LabelValue]] = Field({}, description="Further labels by role.")

    @model_validator(mode="after")
    def _check_selects_something(self) -> Self:
        if not self.labels and not self.names:
            raise ValueError("give `labels`, or `names` if the tool sets no label")
        return self


class RootImage(Model):
    name: Word = Field(description="What the image is to be called.")
    rootfs: Word = Field(description="A folder, or a tar file of one, that is the image's root.")


class Sweep(Model):
    after: dict[Word, Word] = Field(
        {}, description="For a verb, the verb that first makes its instance; or itself, if it does."
    )
    waive: dict[Word, Text] = Field(
        {}, description="What the tool does not owe, in contracts too: a promise's id or `id/subject`, with the reason."
    )
    skip: dict[Word, Text] = Field({}, description="Verbs that a sweep of the whole tool leaves out, with the reason.")
    expect: list[Any] = Field([], description="Further probes, checked right after each fault.")


def _read_none(value: Any) -> Any:
    return None if value == "none" else value


def _read_image(value: Any) -> Any:
    """Left to the union, a mistake in a mapping would be reported as a mistake in text too."""
    return RootImage.model_validate(value) if isinstance(value, dict) else value


def _helpers_by_name(value: Any) -> Any:
    """A helper that is given only as a path is named after its file."""
    if isinstance(value, str | list):
        return {os.path.basename(str(path)): path for path in lists.of_values(value)}
    return value


class ProfileFile(Model):
    version: int = Field(description="The format version: 1.")
    command: Word = Field(description="The tool: a path relative to this file, or a name on PATH.")
    user: Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_-]{0,31}$")] | None = Field(
        None, description="The ordinary account that the tool runs as on a disposable host. It implies `systemd`."
    )
    env: Environment = Field({}, description="Environment variables for every command.")
    secrets: Names[Variable] = Field([], description="Variables passed in from the caller and redacted everywhere.")
    setup: Texts[Installer] = Field([], description="Commands that install the tool, run once for each run and build.")
    verbs: dict[Word, Verb] = Field(min_length=1, description="What the `tool` step can run, by name.")
    works: list[Any] = Field(
        [],
        min_length=1,
        description="Probes that hold when an instance works. By default, its containers run and `status` exits 0.",
    )
    autostart: bool = Field(False, description="The tool promises that an instance comes back by itself.")
    single: bool = Field(False, description="The tool has one instance at a time, so no scenario makes a second one.")
    start_limit: Duration = Field(
        120, description="After a fault, how long an instance whose containers or processes live may take to work."
    )
    data: Data | None = Field(None, description="How its user puts data into an instance, and reads that back.")
    state: Many[HostPath] = Field([], description="The files and folders that snapshots watch.")
    ignore: Many[Word] = Field(
        [], description="Paths, such as logs and locks, that comparisons leave out; `*` matches."
    )
    registry: Annotated[Registry | None, BeforeValidator(_read_none)] = Field(
        description="Where instances are recorded, or `none`."
    )
    containers: Containers | None = Field(None, description="How to find an instance's containers.")
    boot: Texts[Boot] = Field([], description="What the init system starts at each boot.")
    helpers: Annotated[dict[Word, Word], BeforeValidator(_helpers_by_name)] = Field(
        {}, description="Programs to put on PATH: a list of paths, or paths by name."
    )
    files: Many[Word] = Field([], description="Paths outside the suite that a disposable host must be able to read.")
    images: Many[Annotated[Word | RootImage, BeforeValidator(_read_image)]] = Field(
        [], description="Images to load: archives, names known to this machine's engine, or `{name, rootfs}`."
    )
    builds: dict[Word, Word] = Field(
        {}, description="Other builds of the tool by name, each written like `command`. Users upgrade from `previous`."
    )
    upgrade_from: Names[Word] = Field([], description="The builds that users upgrade from, if not only `previous`.")
    needs: Names[Word] = Field([], description="What a host must offer, such as `network` or `gpu`.")
    home: Literal["fresh", "account"] = Field("fresh", description="On an ssh host, `account` uses the real HOME.")
    sweep: Sweep = Field(Sweep(), description="What `outlast sweep` checks, beyond or short of its own list.")


@dataclass(frozen=True)
class Profile:
    place: Place
    file: ProfileFile

    @classmethod
    def load(cls, path: Path) -> Profile:
        top = Place.of_file(path)
        profile = cls(top, top.validate(ProfileFile, top.data))
        profile._check_placeholder_spelling()
        profile._check_files_exist()
        for build in (build for build in profile.file.upgrade_from if build not in profile.file.builds):
            raise top.at("upgrade-from").invalid(unknown("build", build, profile.file.builds))
        if profile.file.setup:
            top.at("setup").check_placeholders(SETUP_PLACEHOLDERS)
        if profile.file.data and "value" not in placeholders.names_in(top.data["data"]["put"]):
            raise top.at("data", "put").invalid("`put` must store ${{ value }}")
        return profile

    @property
    def path(self) -> Path:
        return self.place.path

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def name(self) -> str:
        return tool_name(self.path)

    @property
    def needs(self) -> set[str]:
        """What a host must offer to any scenario of this tool."""
        needs = set(self.file.needs)
        verbs = [*self.file.verbs.values(), *self.file.boot, *self.file.setup]
        if self.file.data:
            verbs += [self.file.data.put, self.file.data.get]
        if self.file.user or any(program.sudo for verb in verbs for program in (verb, *verb.commands)):
            needs.add("systemd")
        return needs

    @property
    def previous_releases(self) -> list[str]:
        """The builds that users upgrade from."""
        return self.file.upgrade_from or [build for build in self.file.builds if build == PREVIOUS_BUILD]

    @property
    def put_verb(self) -> str | None:
        """The name by which `data.put` is a verb."""
        if self.file.data is None:
            return None
        return "data.put" if "put" in self.file.verbs else "put"

    @functools.cached_property
    def verbs(self) -> dict[str, Verb]:
        """The profile's own, and then `data.put`."""
        data = self.file.data
        return self.file.verbs | ({self.put_verb: data.put} if data and self.put_verb else {})

    def names_an_instance(self, verb: str) -> bool:
        """With one instance at a time, a verb need not say which it means."""
        written = self.place.data["data"]["put"] if verb == self.put_verb else self.place.data["verbs"][verb]
        return self.file.single or "name" in placeholders.names_in([written, self.file.env])

    @property
    def other_verbs(self) -> list[str]:
        """The tool's own verbs, beyond the main ones, that can be run as they are on an instance that `create` made."""
        left_out = (*MAIN_VERBS, *self.file.sweep.skip, *self.file.sweep.after)
        verbs = [verb for verb in self.file.verbs if verb not in left_out and not self.file.verbs[verb].stand_in]
        written = self.place.data["verbs"]
        return [verb for verb in verbs if set(placeholders.names_in(written[verb])) <= set(placeholders.BUILT_IN)]

    @property
    def images(self) -> list[Path | str | RootImage]:
        """The path of each archive, the name of each image that comes from the engine, and each that is to be made."""
        images: list[Path | str | RootImage] = []
        for image in self.file.images:
            if isinstance(image, RootImage):
                images.append(image.model_copy(update={"rootfs": str(self.local_path(image.rootfs))}))
            else:
                images.append(self.folder / image if image.endswith(ARCHIVE_SUFFIXES) else image)
        return images

    @property
    def own_programs(self) -> list[Path]:
        """The command, the builds and the helpers, as far as they are files that come with the profile."""
        programs = [self.program(written) for written in (self.file.command, *self.file.builds.values())]
        helpers = [Path(os.path.abspath(self.folder / helper)) for helper in self.file.helpers.values()]
        return [program for program in programs if isinstance(program, Path)] + helpers

    @functools.cached_property
    def placeholders_needed_at_start(self) -> list[placeholders.Use]:
        """Under some keys, a placeholder can wait for a value that a step records."""
        can_wait = ("verbs", "works", "data", "sweep")
        return [use for use in placeholders.uses(self.place.data) if use.keys[0] not in can_wait]

    @functools.cached_property
    def programs_of_builds(self) -> list[Path | str]:
        return [self.program(build) for build in self.file.builds.values()]

    def program(self, written: str) -> Path | str:
        """A file that comes with the profile; or, as text, a name on the host's PATH or an absolute path there."""
        if "/" not in written or written.startswith("/") or "home" in placeholders.names_in(written):
            return written
        return self.local_path(written)

    def local_path(self, written: str) -> Path:
        """A path on this machine. A relative one starts at the profile's folder."""
        rendered = placeholders.render(written, {"fixture": str(self.folder)})
        return Path(os.path.abspath(self.folder / os.path.expanduser(rendered)))

    def build(self, name: str | None) -> Path | str:
        """The program of this build, or the profile's own `command`. Raises ValueError if there is no such build."""
        if name is None:
            return self.program(self.file.command)
        if name not in self.file.builds:
            raise ValueError(unknown("build", name, self.file.builds))
        return self.program(self.file.builds[name])

    def _check_placeholder_spelling(self) -> None:
        """Refuse only what is plainly a slip. Any other name may be a manifest's, and is checked with that manifest."""
        for use in placeholders.uses(self.place.data):
            if use.name is None or _is_misspelt_built_in(use.name):
                self.place.at(*use.keys).check_placeholders(placeholders.BUILT_IN)

    def _check_files_exist(self) -> None:
        for name, helper in self.file.helpers.items():
            if not (self.folder / helper).is_file():
                raise self.place.at("helpers", name).invalid(f"the helper {helper} is not there")
        for index, image in enumerate(self.images):
            if isinstance(image, Path) and not image.is_file():
                raise self.place.at("images", index).invalid(f"the image archive {image} is not there")
            if isinstance(image, RootImage) and not os.path.exists(image.rootfs):
                raise self.place.at("images", index, "rootfs").invalid(f"the root {image.rootfs} is not there")
        for index, written in enumerate(self.file.files):
            if not self.local_path(written).exists():
                raise self.place.at("files", index).invalid(f"{written} is not there")


def _is_misspelt_built_in(name: str) -> bool:
    if name in placeholders.BUILT_IN:
        return False
    # Two swapped letters in a word of four, as in `nmae`, score 0.75.
    return bool(get_close_matches(name, ["name", "fixture"], cutoff=0.74))


def tool_name(path: Path) -> str:
    """A profile called tool.yaml is named after its folder, and any other after its file."""
    return path.parent.name if path.stem == "tool" else path.stem
