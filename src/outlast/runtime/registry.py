"""Reading a tool's registry. Damage is an answer, not an error."""

from __future__ import annotations

import copy
import json
import tomllib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import yaml

SUFFIXES = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".env": "env"}


class Damaged(Exception):
    """The file is there, but cannot be what the tool meant to write."""


def _env(text: str) -> dict[str, str]:
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    if wrong := [number for number, line in enumerate(lines, 1) if "=" not in line[1:]]:
        raise ValueError(f"setting {wrong[0]} is not KEY=VALUE")
    return {key.strip(): value for key, _, value in (line.removeprefix("export ").partition("=") for line in lines)}


def _yaml(text: str) -> Any:
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


PARSERS: dict[str, Callable[[str], Any]] = {"json": json.loads, "toml": tomllib.loads, "env": _env, "yaml": _yaml}


def parse(data: bytes, path: str, declared: str | None = None) -> Any:
    """The file's content as JSON-like data."""
    if not data.strip(b" \t\r\n"):
        raise Damaged("is empty")
    if b"\0" in data:
        raise Damaged("holds NUL bytes")
    named = declared or SUFFIXES.get(PurePath(path).suffix.lower())
    formats = [named] if named else ["json"] if data.lstrip().startswith(b"{") else list(PARSERS)
    reason = ""
    for name in formats:
        try:
            content = PARSERS[name](data.decode("utf-8-sig"))
        except (ValueError, RecursionError, yaml.YAMLError) as error:
            reason = reason or f"is not valid {name.upper()}: {getattr(error, 'problem', None) or error}"
            continue
        if isinstance(content, dict | list):
            return content if name == "json" else json.loads(json.dumps(content, default=str, skipkeys=True))
    raise Damaged(reason or "holds neither a mapping nor a list")


def without(entry: Any, ignored: list[str]) -> Any:
    """A copy of `entry` without these dotted fields."""
    entry = copy.deepcopy(entry)
    for field in ignored:
        _drop(entry, field)
    return entry


def _drop(value: Any, field: str) -> None:
    if isinstance(value, list):
        for item in value:
            _drop(item, field)
    elif isinstance(value, dict):
        first, _, rest = field.partition(".")
        if field in value:
            del value[field]
        elif rest:
            _drop(value.get(first), rest)
