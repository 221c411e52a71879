"""Parsing a tool's registry, and leaving out the fields that its profile ignores."""

from __future__ import annotations

import copy
import io
import json
import tomllib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

import yaml
from dotenv.parser import parse_stream

FORMAT_BY_SUFFIX = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml", ".env": "env"}


class Unparseable(Exception):
    """The bytes are not a registry. The message completes "the registry ...", as "is empty" does."""


def _parse_env(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key is not None and binding.value is None):
            raise ValueError(f"setting {len(settings) + 1} is not KEY=VALUE")
        if binding.key is not None and binding.value is not None:
            settings[binding.key] = binding.value
    return settings


def _parse_yaml(text: str) -> Any:
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


PARSERS: dict[str, Callable[[str], Any]] = {
    "json": json.loads,
    "toml": tomllib.loads,
    "env": _parse_env,
    "yaml": _parse_yaml,
}


def parse(data: bytes, path: str, declared: str | None = None) -> Any:
    """The file's content as JSON-like data. Raises Unparseable."""
    if not data.strip(b" \t\r\n"):
        raise Unparseable("is empty")
    if b"\0" in data:
        raise Unparseable("holds NUL bytes")
    reasons = []
    for name in _formats_to_try(data, path, declared):
        try:
            content = PARSERS[name](data.decode("utf-8-sig"))
        except (ValueError, RecursionError, yaml.YAMLError) as error:
            reasons.append(f"is not valid {name.upper()}: {getattr(error, 'problem', None) or error}")
            continue
        if isinstance(content, dict | list):
            # YAML and TOML have dates, which JSON lacks.
            return content if name == "json" else json.loads(json.dumps(content, default=str, skipkeys=True))
    raise Unparseable(reasons[0] if reasons else "holds neither a mapping nor a list")


def _formats_to_try(data: bytes, path: str, declared: str | None) -> list[str]:
    if known := declared or FORMAT_BY_SUFFIX.get(PurePath(path).suffix.lower()):
        return [known]
    if data.lstrip().startswith(b"{"):
        return ["json"]
    return list(PARSERS)


def without(entry: Any, ignored: list[str]) -> Any:
    """A copy of `entry` without these fields, each written as `a` or `a.b`."""
    entry = copy.deepcopy(entry)
    for field in ignored:
        _drop(entry, field)
    return entry


def without_anywhere(value: Any, ignored: list[str]) -> Any:
    """Like `without`, for a whole registry, in which the entries may be at any depth."""
    if isinstance(value, list):
        return [without_anywhere(item, ignored) for item in value]
    if isinstance(value, dict):
        return {key: without_anywhere(inner, ignored) for key, inner in without(value, ignored).items()}
    return value


def _drop(value: Any, field: str) -> None:
    if isinstance(value, list):
        for item in value:
            _drop(item, field)
    elif isinstance(value, dict):
        first, _, rest = field.partition(".")
        # A key may have a dot in its own name.
        if field in value:
            del value[field]
        elif rest:
            _drop(value.get(first), rest)
