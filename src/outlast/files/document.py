"""A file's data together with its lines, so that every complaint can point at one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from outlast.errors import Invalid, unknown
from outlast.files import placeholders, reader

VERSION = 1
M = TypeVar("M", bound=BaseModel)
PLAINER = {
    "dict_type": "expected a mapping",
    "list_type": "expected a list; start each item with a dash",
    "string_type": "expected text; quote it if it has a colon or brackets",
    "int_parsing": "expected a whole number",
    "float_parsing": "expected a number",
    "bool_parsing": "expected true or false",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
}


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
        if not isinstance(top.data, dict):
            raise top.invalid("expected a mapping that starts with `version: 1`")
        if "version" not in top.data:
            near = [key for key in top.data if "did you mean" in unknown("key", key, ["version"])]
            raise top.at(*near[:1]).invalid(
                unknown("key", near[0], ["version"]) if near else "the key 'version' is missing; add `version: 1`"
            )
        if (version := str(top.data["version"])) != str(VERSION):
            newer = version.isdecimal() and len(version) < 9 and int(version) > VERSION
            advice = "upgrade Outlast" if newer else f"write `version: {VERSION}`"
            raise top.at("version").invalid(f"this Outlast reads version {VERSION}, not '{version}'; {advice}")
        return top

    def __str__(self) -> str:
        return f"{reader.shown(self.path)}:{self.line}"

    def at(self, *keys: Any) -> Place:
        """The place of a value below this one, or as near to it as the data goes."""
        line, data = self.line, self.data
        for key in keys:
            listed = isinstance(data, list) and isinstance(key, int) and key < len(data)
            if listed or (isinstance(data, dict) and key in data):
                line, data = getattr(data, "lines", {}).get(key, line), data[key]
        return Place(self.path, line, data)

    def invalid(self, message: str) -> Invalid:
        return reader.problem(self.path, self.line, message)

    def check_placeholders(self, known: set[str] | dict[str, str]) -> None:
        for where, name in placeholders.uses(self.data):
            if name is None:
                raise self.at(*where).invalid("a placeholder is one name, like ${{ name }}; there are no expressions")
            if name not in known:
                raise self.at(*where).invalid(unknown("placeholder", name, known))

    def validate(self, model: type[M], data: Any, about: str = "") -> M:
        try:
            return model.model_validate(data)
        except ValidationError as error:
            raise self.explain(error.errors(), about) from None

    def explain(self, errors: list[ErrorDetails], about: str = "") -> Invalid:
        return Invalid("\n".join(dict.fromkeys(str(self._explain(error, about)) for error in errors[:10])))

    def _explain(self, error: ErrorDetails, about: str) -> Invalid:
        where, kind, context = list(error["loc"]), error["type"], error.get("ctx", {})
        keys = [key for key in where if isinstance(key, str) and "[" not in key]
        subject = ": ".join(filter(None, [about, *keys[-1:]]))
        message = PLAINER.get(kind) or error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if kind == "at_key":
            where.append(context["key"])
        elif kind == "missing":
            subject, message = about, f"the key '{keys[-1]}' is missing"
        elif kind == "literal_error":
            message = unknown("value", error["input"], re.findall(r"'([^']*)'", context["expected"]))
        return self.at(*where).invalid(f"{subject}: {message}" if subject else message)
