"""A file's data together with its lines, so that every complaint can point at one."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from outlast.errors import Invalid, nearest, unknown
from outlast.files import placeholders, reader, validation_errors

VERSION = 1

ModelType = TypeVar("ModelType", bound=BaseModel)


@dataclass(frozen=True)
class Place:
    """A value in a file, or one given by a Python scenario."""

    path: Path
    line: int
    data: Any

    @classmethod
    def of_file(cls, path: Path) -> Place:
        """The top of a file, whose format version is checked before anything else."""
        top = cls(path, 1, reader.read(path))
        _check_version(top)
        return top

    def __str__(self) -> str:
        return f"{reader.shown(self.path)}:{self.line}"

    def at(self, *keys: Any) -> Place:
        """The place of a value below this one. A key that is not there is skipped, as a short form leaves keys out."""
        line = self.line
        data = self.data
        for key in keys:
            if _has_key(data, key):
                # Data that comes from a Python scenario has no lines.
                line = getattr(data, "lines", {}).get(key, line)
                data = data[key]
        return Place(self.path, line, data)

    def invalid(self, message: str) -> Invalid:
        return reader.problem(self.path, self.line, message)

    def check_placeholders(self, names: Collection[str]) -> None:
        """Raise Invalid unless every placeholder in the data is one of `names`."""
        for use in placeholders.uses(self.data):
            self.check_placeholder(use, names)

    def check_placeholder(self, use: placeholders.Use, names: Collection[str]) -> None:
        if use.name is None:
            raise self.at(*use.keys).invalid("a placeholder is one name, like ${{ name }}; there are no expressions")
        if use.name not in names:
            raise self.at(*use.keys).invalid(unknown("placeholder", use.name, names))

    def validate(self, model: type[ModelType], data: Any, about: str = "") -> ModelType:
        """Build the model from `data`, which is the data of this place, perhaps with its placeholders filled."""
        try:
            return model.model_validate(data)
        except ValidationError as error:
            raise self.explain(error.errors(), about) from None

    def explain(self, errors: list[ErrorDetails], about: str = "") -> Invalid:
        """One Invalid with a line for each distinct error."""
        lines = [f"{self.at(*keys)}: {message}" for keys, message in validation_errors.explain(errors, about)]
        return Invalid("\n".join(dict.fromkeys(lines)))


def _has_key(data: Any, key: Any) -> bool:
    if isinstance(data, dict):
        return key in data
    return isinstance(data, list) and isinstance(key, int) and key < len(data)


def _check_version(top: Place) -> None:
    if not isinstance(top.data, dict):
        raise top.invalid("expected a mapping that starts with `version: 1`")
    if "version" not in top.data:
        misspelt = [key for key in top.data if nearest(key, ["version"])]
        if misspelt:
            raise top.at(misspelt[0]).invalid(unknown("key", misspelt[0], ["version"]))
        raise top.invalid("the key 'version' is missing; add `version: 1`")
    version = str(top.data["version"])
    if version != str(VERSION):
        # The length comes first because `int` refuses a very long number.
        is_newer = version.isdecimal() and len(version) < 9 and int(version) > VERSION
        advice = "upgrade Outlast" if is_newer else f"write `version: {VERSION}`"
        raise top.at("version").invalid(f"this Outlast reads version {VERSION}, not '{version}'; {advice}")
