"""The text formats of a registry. Each parser gives JSON-like data, or raises ValueError."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import re
import tomllib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NamedTuple

import json5

from outlast.context.registry import env_format, ini_format, repeats, text_format, xml_format, yaml_format
from outlast.context.registry.errors import Blank, PastLimit, Unparseable
from outlast.files.yaml_parser import MAX_DEPTH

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
    ".xml": ["xml"],
}
# A bracket that opens a JSON value, and not the heading of a TOML or INI section.
STARTS_LIKE_JSON = re.compile(r'\s*(\{|\[\s*(\{|\]|$|\[\s*[\[{"\d]|"[^"\n]*("\s*(,|\]\s*$|$)|$)))')
MAX_JSONC_CHARACTERS = 1 << 20  # The library takes about eight seconds for this many.
REMEMBERED_FILES = 4


class Parsed(NamedTuple):
    format: str
    content: Any


def _parse_json(text: str) -> Any:
    return json.loads(text, object_pairs_hook=repeats.table_of)


def _parse_jsonl(text: str) -> list[Any]:
    records = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                records.append(_parse_json(line))
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}, column {error.pos + 1}: {error.msg}") from None
    return records


def _parse_jsonc(text: str) -> Any:
    """JSONC is a part of JSON5. A tool that rewrites the file often leaves plain JSON, which is far quicker to read."""
    with contextlib.suppress(ValueError):
        return _parse_json(text)
    if len(text) > MAX_JSONC_CHARACTERS:
        raise PastLimit(f"is not plain JSON, and has more than {MAX_JSONC_CHARACTERS:,} characters")
    try:
        return json5.loads(text, object_pairs_hook=repeats.table_of)
    except ValueError as error:
        raise ValueError(str(error).replace("<string>:", "line ", 1)) from None


def _parse_toml(text: str) -> Any:
    # TOML has dates, which JSON lacks.
    return json.loads(json.dumps(tomllib.loads(text), default=str))


PARSERS: dict[str, Callable[[str], Any]] = {
    "json": _parse_json,
    "jsonl": _parse_jsonl,
    "jsonc": _parse_jsonc,
    "toml": _parse_toml,
    "env": env_format.parse,
    "yaml": yaml_format.parse,
    "ini": ini_format.parse,
    "xml": xml_format.parse,
    "text": text_format.parse,
}


@functools.lru_cache(maxsize=REMEMBERED_FILES)
def parse(data: bytes, path: str, known_format: str | None = None) -> Parsed:
    """Read the file in the format given, or else in the first that fits its name and its text.

    Most looks find a registry unchanged, so they share one result. Do not change it.
    """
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
    if text.lstrip().startswith("<"):
        return ["xml"]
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
