"""A profile: how to drive one tool, and where it keeps its state."""

from __future__ import annotations

import os
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from outlast.errors import unknown
from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.types import (
    Arguments,
    Duration,
    Environment,
    HostPath,
    Many,
    Model,
    Pattern,
    Query,
    Variable,
    Word,
    at,
)

ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.xz")


class Verb(Model):
    main = "args"
    args: Arguments = Field([], description="Arguments after the command.")
    run: Arguments = Field([], description="A fixture's own program to start instead of the tool, with its arguments.")
    env: Environment = Field({}, description="More environment variables; `null` unsets one.")
    stdin: str = Field("", description="Text for standard input.")
    cwd: str = Field("~", description="The working folder.")
    timeout: Duration = Field(120, description="When the command is ended.")

    @model_validator(mode="after")
    def _one_program(self) -> Self:
        if len(self.given("args", "run")) > 1:
            raise at("run", "give `args` or `run`, not both")
        return self


class Boot(Verb):
    ready: Pattern | None = Field(
        None, description="For a program that stays in the foreground: the output to wait for."
    )


class Registry(Model):
    main = "file"
    file: HostPath = Field(description="The file that records instances.")
    entry: Query | None = Field(None, description="JMESPath of one instance's entry. Left out, the whole file is.")
    format: Literal["json", "yaml", "toml", "env"] | None = Field(None, description="By default, told from the file.")
    ignore: Many[Word] = Field([], description="Fields of the entry that comparisons leave out, as `a` or `a.b`.")


class Containers(Model):
    labels: dict[Word, str] = Field(min_length=1, description="The labels of one instance's Docker objects.")
    roles: dict[Word, dict[Word, str]] = Field({}, description="Further labels by role.")


class Sweep(Model):
    after: dict[Word, Word] = Field(
        {}, description="For a verb, the verb that first makes its instance; or itself, if it does."
    )
    waive: dict[Word, Word] = Field({}, description="Checks that the tool does not owe, each with the reason.")
    expect: list[Any] = Field([], description="Further probes, checked right after each fault.")


def _by_name(value: Any) -> Any:
    listed = [value] if isinstance(value, str) else value
    return {os.path.basename(str(path)): path for path in listed} if isinstance(listed, list) else value


class ProfileFile(Model):
    version: int = Field(description="The format version: 1.")
    command: Word = Field(description="The tool: a path relative to this file, or a name on PATH.")
    env: Environment = Field({}, description="Environment variables for every command.")
    secrets: Many[Variable] = Field([], description="Variables passed in from the caller and redacted everywhere.")
    verbs: dict[Word, Verb] = Field(min_length=1, description="What the `tool` step can run, by name.")
    state: Many[HostPath] = Field([], description="The files and folders that snapshots watch.")
    ignore: Many[Word] = Field(
        [], description="Paths, such as logs and locks, that comparisons leave out; `*` matches."
    )
    registry: Annotated[Registry | None, BeforeValidator(lambda value: None if value == "none" else value)] = Field(
        description="Where instances are recorded, or `none`."
    )
    containers: Containers | None = Field(None, description="How to find an instance's containers.")
    boot: Many[Boot] = Field([], description="What the init system starts at each boot; each is written like a verb.")
    helpers: Annotated[dict[Word, Word], BeforeValidator(_by_name)] = Field(
        {}, description="Programs to put on PATH: a list of paths, or paths by name."
    )
    images: Many[Word] = Field([], description="Images to load: archives, or names known to this machine's engine.")
    builds: dict[Word, Word] = Field({}, description="Other builds of the tool by name, each written like `command`.")
    needs: Many[Word] = Field([], description="What a host must offer, such as `network` or `gpu`.")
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
        for where, name in placeholders.uses(top.data):
            # Any other name may be a manifest's; that is checked when the two are put together.
            if name not in placeholders.BUILT_IN and (
                not name or get_close_matches(name, ["name", "fixture"], 1, 0.74)
            ):
                top.at(*where).check_placeholders(set(placeholders.BUILT_IN))
        for name, helper in profile.file.helpers.items():
            if not (profile.folder / helper).is_file():
                raise top.at("helpers", name).invalid(f"the helper {helper} is not there")
        for index, image in enumerate(profile.images):
            if isinstance(image, Path) and not image.is_file():
                raise top.at("images", index).invalid(f"the image archive {image} is not there")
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
    def images(self) -> list[Path | str]:
        return [self.folder / image if image.endswith(ARCHIVES) else image for image in self.file.images]

    def program(self, written: str) -> Path | str:
        """A file that comes with the profile; or, as text, a name on the host's PATH or an absolute path there."""
        if "/" not in written or written.startswith("/"):
            return written
        rendered = placeholders.render(written, {"fixture": str(self.folder)})
        return Path(os.path.abspath(self.folder / os.path.expanduser(rendered)))

    def build(self, name: str | None) -> Path | str:
        if name is not None and name not in self.file.builds:
            raise ValueError(unknown("build", name, self.file.builds))
        return self.program(self.file.command if name is None else self.file.builds[name])


def tool_name(path: Path) -> str:
    return path.parent.name if path.stem == "tool" else path.stem
