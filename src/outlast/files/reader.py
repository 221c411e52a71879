"""YAML as people save it, read into plain data that remembers its lines.

Every scalar stays the text that was typed, so `no`, `0600` and `1.10` mean what they say; the models turn text into
numbers where they want one. Only an empty value and `null` are None.
"""

from __future__ import annotations

import codecs
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from outlast.errors import Invalid

MOST_BYTES = 2 << 20
DEEPEST = 40
MOST_VALUES = 200_000  # with every alias expanded
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class Table(dict[str, Any]):
    lines: dict[str, int]


class Rows(list[Any]):
    lines: dict[int, int]


def shown(path: Path) -> str:
    """A path as short as the current folder allows."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def problem(path: Path, line: int, message: str) -> Invalid:
    return Invalid(f"{shown(path)}:{line}: {message}")


@functools.lru_cache(maxsize=4)
def read(path: Path) -> Any:
    text = _text(path)
    try:
        return _Builder(path, yaml.parse(text, LOADER)).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_problem(path, text, error) from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        line = text.count("\n", 0, max(text.find(character), 0)) + 1
        raise problem(path, line, f"the character U+{error.character:04X} is not allowed in YAML") from None


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{shown(path)}: {error.strerror}") from None
    if len(data) > MOST_BYTES:
        raise problem(path, 1, f"the file is larger than the limit of {MOST_BYTES >> 20} MiB")
    unmarked = "utf-16-le" if data[1:2] == b"\0" else "utf-16-be" if data[:1] == b"\0" else "utf-8-sig"
    encoding = next((name for mark, name in MARKS if data.startswith(mark)), unmarked)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise problem(path, line, "this is not UTF-8 or UTF-16 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _syntax_problem(path: Path, text: str, error: yaml.MarkedYAMLError) -> Invalid:
    lines = text.split("\n")
    number = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    line, message = lines[number], f"not valid YAML: {error.problem}"
    if "\t" in line[: len(line) - len(line.lstrip())]:
        message = "a tab in the indentation; YAML needs spaces"
    elif any("\xa0" in near for near in lines[max(number - 1, 0) : number + 1]):
        message += "; there is a no-break space on or just above this line, as in text copied from a web page"
    elif line.startswith("```"):
        message = "a Markdown fence; remove the lines with ```"
    elif "${{" in line and "flow" in (error.context or ""):
        message = 'inside {...} or [...] a placeholder must be quoted, like "${{ name }}"'
    elif error.context and error.context_mark:
        message += f" ({error.context} that began on line {error.context_mark.line + 1})"
    return problem(path, number + 1, message)


class _Builder:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self._path, self._events = path, events
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each with its size and its depth
        self._values = 0
        self._reached = 0

    def document(self) -> Any:
        next(self._events)
        if isinstance(next(self._events), yaml.StreamEndEvent) or (data := self._node(next(self._events), 0)) is None:
            raise problem(self._path, 1, "the file is empty")
        next(self._events)
        while isinstance(event := next(self._events), yaml.DocumentStartEvent):
            if self._node(next(self._events), 0) is not None:
                raise self._problem(event, "a second YAML document starts here; a file holds one")
            next(self._events)
        return data

    def _problem(self, event: Any, message: str) -> Invalid:
        return problem(self._path, event.start_mark.line + 1, message)

    def _grow(self, event: Any, values: int, depth: int) -> None:
        self._values += values
        self._reached = max(self._reached, depth)
        if depth > DEEPEST:
            raise self._problem(event, f"nested more than {DEEPEST} deep")
        if self._values > MOST_VALUES:
            raise self._problem(event, f"more than {MOST_VALUES:,} values, counting what aliases expand to")

    def _node(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._problem(event, f"the alias *{event.anchor} has no complete anchor before it")
            value, size, height = self._anchors[event.anchor]
            self._grow(event, size, depth + height)
            return value
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise self._problem(event, f"the tag {event.tag} is not supported; if it is text, quote it")
        values_before, reached_before, self._reached = self._values, self._reached, 0
        self._grow(event, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            value = None if event.implicit[0] and event.value in ("", "null") else event.value
        else:
            value = self._rows(depth) if isinstance(event, yaml.SequenceStartEvent) else self._table(depth)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._values - values_before, self._reached - depth)
        self._reached = max(self._reached, reached_before)
        return value

    def _rows(self, depth: int) -> Rows:
        rows = Rows()
        rows.lines = {}
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            rows.lines[len(rows)] = event.start_mark.line + 1
            rows.append(self._node(event, depth + 1))
        return rows

    def _table(self, depth: int) -> Table:
        table = Table()
        table.lines = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._node(event, depth + 1)
            if not isinstance(key, str):
                raise self._problem(event, "a key must be text; a placeholder is written ${{ name }}")
            if key in table:
                raise self._problem(event, f"duplicate key '{key}'; it is also on line {table.lines[key]}")
            table.lines[key] = event.start_mark.line + 1
            table[key] = self._node(next(self._events), depth + 1)
        if "<<" in table:
            merged = table.pop("<<")
            for source in merged if isinstance(merged, list) else [merged]:
                if not isinstance(source, Table):
                    raise problem(self._path, table.lines["<<"], "<< merges a mapping, or a list of them")
                for key in [key for key in source if key not in table]:
                    table[key], table.lines[key] = source[key], source.lines[key]
        return table
