"""The text formats of a registry. Each parser gives JSON-like data, or raises ValueError."""

from __future__ import annotations

import configparser
import io
import json
import re
import tomllib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NamedTuple

from dotenv.parser import parse_stream

from outlast.files.yaml_parser import MAX_DEPTH
from outlast.runtime.registry import yaml_format
from outlast.runtime.registry.errors import Blank, PastLimit, Unparseable

FORMATS_BY_SUFFIX = {
    ".json": ["json"],
    ".jsonc": ["jsonc"],
    ".jsonl": ["jsonl"],
    ".ndjson": ["jsonl"],
    ".yaml": ["yaml"],
    ".yml": ["yaml"],
    ".toml": ["toml"],
    ".env": ["env"],
    ".ini": ["ini", "env"],
}
# A bracket that opens a JSON value, and not the heading of a TOML or INI section.
STARTS_LIKE_JSON = re.compile(r'\s*(\{|\[\s*(\{|\]|$|\[\s*[\[{"\d]|"[^"\n]*("\s*(,|\]\s*$|$)|$)))')
JSON_STRING = r'"(?:[^"\\]|\\.)*"'
JSON_COMMENT = re.compile(rf"({JSON_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
TRAILING_COMMA = re.compile(rf"({JSON_STRING})|,(?=\s*[\]}}])")


class Parsed(NamedTuple):
    format: str
    content: Any


def _parse_jsonl(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def _parse_jsonc(text: str) -> Any:
    """Both patterns also match each string and put it back, so that nothing inside one is removed."""
    return json.loads(TRAILING_COMMA.sub(r"\1", JSON_COMMENT.sub(r"\1", text)))


def _parse_toml(text: str) -> Any:
    # TOML has dates, which JSON lacks.
    return json.loads(json.dumps(tomllib.loads(text), default=str))


def _parse_env(text: str) -> dict[str, str]:
    settings: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key is not None and binding.value is None):
            raise ValueError(f"setting {len(settings) + 1} is not KEY=VALUE")
        if binding.key is not None and binding.value is not None:
            settings[binding.key] = binding.value
    return settings


class _IniParser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        """Keys keep their capitals."""
        return optionstr


def _parse_ini(text: str) -> dict[str, Any]:
    """Each section is a table. Settings above the first section stand beside those tables."""
    # No section can have a line break in its name, so `[DEFAULT]` is a section like any other.
    parser = _IniParser(strict=False, default_section="\n")
    try:
        parser.read_file(io.StringIO(f"[\0]\n{text}", newline=None))
    except configparser.Error:
        raise ValueError("a line is neither a [section] nor KEY = VALUE") from None
    sections: dict[str, Any] = {name: dict(parser[name]) for name in parser.sections()}
    above_sections: dict[str, Any] = sections.pop("\0")
    return above_sections | sections


PARSERS: dict[str, Callable[[str], Any]] = {
    "json": json.loads,
    "jsonl": _parse_jsonl,
    "jsonc": _parse_jsonc,
    "toml": _parse_toml,
    "env": _parse_env,
    "yaml": yaml_format.parse,
    "ini": _parse_ini,
}


def parse(data: bytes, path: str, known_format: str | None = None) -> Parsed:
    """Read the file in the format given, or else in the first that fits its name and its text."""
    text = _text_of(data)
    reasons = []
    for name in [known_format] if known_format else _likely_formats(text, path):
        try:
            content = PARSERS[name](text)
        except ValueError as error:
            reasons.append(f"is not valid {name.upper()}: {error}")
            continue
        except RecursionError:
            raise PastLimit(f"is nested more than {MAX_DEPTH} deep") from None
        if content is None:
            return Parsed(name, [])  # Go writes an empty list as `null`.
        if isinstance(content, dict | list):
            _check_depth(content)
            return Parsed(name, content)
    raise Unparseable(reasons[0] if reasons else "holds neither a mapping nor a list")


def _text_of(data: bytes) -> str:
    if data and not data.strip(b"\0"):
        raise Blank("holds NUL bytes and nothing else")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise Unparseable("is not UTF-8 or UTF-16 text") from None
    if not text.strip():
        raise Blank("is empty")
    if "\0" in text:
        raise Unparseable("holds NUL bytes")
    return text


def _likely_formats(text: str, path: str) -> list[str]:
    if by_suffix := FORMATS_BY_SUFFIX.get(PurePath(path).suffix.lower()):
        return by_suffix
    if STARTS_LIKE_JSON.match(text):
        # The other formats are so forgiving that they could make something of a torn JSON file.
        return ["json", "jsonl", "jsonc"]
    has_sections = re.search(r"^\[.+\]\s*$", text, re.MULTILINE)
    return ["json", "toml", "ini", "yaml"] if has_sections else ["json", "toml", "env", "yaml"]


def _check_depth(content: Any) -> None:
    level = [content]
    for _ in range(MAX_DEPTH + 1):
        inner = [value for outer in level for value in (outer.values() if isinstance(outer, dict) else outer)]
        level = [value for value in inner if isinstance(value, dict | list)]
        if not level:
            return
    raise PastLimit(f"is nested more than {MAX_DEPTH} deep")
