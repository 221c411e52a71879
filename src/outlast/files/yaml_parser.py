"""YAML as people save it, parsed into plain data that remembers its lines.

Every scalar stays the text that was typed, so `no`, `0600` and `1.10` mean what they say; the models turn text into
numbers where they want one. Only an empty value and `null` are None.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

MAX_BYTES = 2 << 20
MAX_DEPTH = 40
MAX_VALUES = 200_000  # This counts every alias as the values that it expands to.

LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
ALLOWED_TAGS = (None, "!", "tag:yaml.org,2002:str")
MERGE_KEY = "<<"
DOS_END_OF_FILE = "\x1a"
NO_BREAK_SPACE = "\xa0"
YAML_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")


class ParseError(Exception):
    """The content is not YAML that Outlast reads. Lines count from 1."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(line, message)
        self.line = line
        self.message = message


class LimitError(ParseError):
    """The content is too deep or too large."""


class Unquoted(str):
    """Text that has a comma and was typed without quotes, so that its writer may have meant a list."""


class DictWithLines(dict[str, Any]):
    lines: dict[str, int]


class ListWithLines(list[Any]):
    lines: dict[int, int]


def parse(content: bytes) -> Any:
    """The one document in `content`. Raises ParseError if there is none, or if it is beyond the limits above."""
    if len(content) > MAX_BYTES:
        raise ParseError(1, f"the file is larger than the limit of {MAX_BYTES >> 20} MiB")
    text = _text_of(content)
    try:
        return _OwnFileBuilder(text).only_document()
    except yaml.MarkedYAMLError as error:
        raise explain_syntax_error(text, error) from None
    except yaml.reader.ReaderError as error:
        # libyaml gives the position in bytes and PyYAML in characters, so look for the character instead.
        position = max(text.find(chr(error.character)), 0)
        line = text.count("\n", 0, position) + 1
        raise ParseError(line, f"the character U+{error.character:04X} is not allowed in YAML") from None


def _text_of(content: bytes) -> str:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        readable_part = error.object[: error.start].decode(error.encoding)
        line = readable_part.count("\n") + 1
        raise ParseError(line, "this is not UTF-8 or UTF-16 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix(DOS_END_OF_FILE)


def explain_syntax_error(text: str, error: yaml.MarkedYAMLError) -> ParseError:
    """Name the likely cause, where it is one of the usual slips."""
    lines = text.split("\n")
    index = min(error.problem_mark.line, len(lines) - 1) if error.problem_mark else 0
    line = lines[index]
    line_above = lines[index - 1] if index > 0 else ""
    indentation = line.removesuffix(line.lstrip())
    # The parser has no error codes. Its description of what it was reading is the only sign of brackets.
    inside_brackets = "flow" in (error.context or "")

    message = f"not valid YAML: {error.problem}"
    if "\t" in indentation:
        message = "a tab in the indentation; YAML needs spaces"
    elif NO_BREAK_SPACE in line or NO_BREAK_SPACE in line_above:
        message += "; there is a no-break space on or just above this line, as in text copied from a web page"
    elif line.startswith("```"):
        message = "a Markdown fence; remove the lines with ```"
    elif "${{" in line and inside_brackets:
        message = 'inside {...} or [...] a placeholder must be quoted, like "${{ name }}"'
    elif error.context and error.context_mark:
        message += f" ({error.context} that began on line {error.context_mark.line + 1})"
    return ParseError(index + 1, message)


class _Anchor(NamedTuple):
    """A value with an `&anchor`, and what each alias of it counts for against the limits."""

    value: Any
    size: int  # The number of values in it, itself included.
    height: int  # The number of levels below it.


class Builder:
    """Builds data from the parser's events, and stops as soon as the data is too deep or too large.

    A subclass can read scalars, tags and keys in another way than Outlast's own files have them.
    """

    def __init__(self, events: Iterator[Any], max_values: int = MAX_VALUES) -> None:
        self._events = events
        self._max_values = max_values
        self._anchors: dict[str, _Anchor] = {}
        self._value_count = 0
        self._deepest = 0  # The greatest depth so far inside the value that is being built.

    def only_document(self) -> Any:
        next(self._events)  # This is the start of the stream.
        has_document = isinstance(next(self._events), yaml.DocumentStartEvent)
        data = self._document() if has_document else None
        if data is None:
            raise ParseError(1, "the file is empty")
        # A stray `---` at the end starts an empty document, which does no harm.
        while isinstance(event := next(self._events), yaml.DocumentStartEvent):
            if self._document() is not None:
                raise ParseError(_line_of(event), "a second YAML document starts here; a file holds one")
        return data

    def all_documents(self) -> list[Any]:
        next(self._events)  # This is the start of the stream.
        documents = []
        while isinstance(next(self._events), yaml.DocumentStartEvent):
            documents.append(self._document())
        return documents

    def scalar(self, event: Any) -> Any:
        unquoted = event.implicit[0]
        if unquoted and event.value in ("", "null"):
            return None
        return Unquoted(event.value) if unquoted and "," in event.value else event.value

    def tagged(self, event: Any, value: Any) -> Any:
        """What a value becomes that has a tag."""
        raise ParseError(_line_of(event), f"the tag {event.tag} is not supported; if it is text, quote it")

    def key(self, event: Any, value: Any, earlier_lines: dict[str, int]) -> str:
        """What a value becomes that is used as a key. `earlier_lines` has the line of each key before it."""
        if not isinstance(value, str):
            raise ParseError(_line_of(event), "a key must be text; a placeholder is written ${{ name }}")
        if value in earlier_lines:
            raise ParseError(_line_of(event), f"duplicate key '{value}'; it is also on line {earlier_lines[value]}")
        return value

    def put(self, mapping: dict[str, Any], key: str, value: Any) -> None:
        mapping[key] = value

    def check_keys(self, mapping: dict[str, Any], key_events: list[Any]) -> None:
        """Look at a finished mapping that was written between braces."""

    def _document(self) -> Any:
        data = self._value(next(self._events), depth=0)
        next(self._events)  # This is the end of the document.
        return data

    def _value(self, event: Any, depth: int) -> Any:
        """The value that begins with this event."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        count_before = self._value_count
        deepest_before = self._deepest
        self._deepest = 0
        self.count(event, 1, depth)
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = self.scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._list(depth)
        else:
            value = self._dict(event, depth)
        if event.tag not in ALLOWED_TAGS:
            value = self.tagged(event, value)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(value, self._value_count - count_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        anchor = self._anchors.get(event.anchor)
        if anchor is None:
            raise ParseError(_line_of(event), f"the alias *{event.anchor} has no complete anchor before it")
        self.count(event, anchor.size, depth + anchor.height)
        return anchor.value

    def _list(self, depth: int) -> ListWithLines:
        items = ListWithLines()
        items.lines = {}
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = _line_of(event)
            items.append(self._value(event, depth + 1))
        return items

    def _dict(self, start: Any, depth: int) -> DictWithLines:
        mapping = DictWithLines()
        mapping.lines = {}
        key_events = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self.key(event, self._value(event, depth + 1), mapping.lines)
            mapping.lines[key] = _line_of(event)
            key_events.append(event)
            self.put(mapping, key, self._value(next(self._events), depth + 1))
        if start.flow_style:
            self.check_keys(mapping, key_events)
        if MERGE_KEY in mapping:
            _merge(mapping)
        return mapping

    def count(self, event: Any, values: int, depth: int) -> None:
        """Count more values, which reach down to this depth, against the limits."""
        self._value_count += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise LimitError(_line_of(event), f"nested more than {MAX_DEPTH} deep")
        if self._value_count > self._max_values:
            raise LimitError(_line_of(event), f"more than {self._max_values:,} values, counting what aliases expand to")


class _OwnFileBuilder(Builder):
    """For manifests, profiles, catalogues and inventories."""

    def __init__(self, text: str) -> None:
        super().__init__(yaml.parse(text, LOADER))
        self._lines = YAML_LINE_BREAK.split(text)

    def check_keys(self, mapping: dict[str, Any], key_events: list[Any]) -> None:
        """YAML reads `{NO_PROXY: a,b}` as two keys, of which `b` is null. To `env` and `json`, null means something."""
        if len(key_events) < 2:
            return
        for event in key_events:
            if not isinstance(event, yaml.ScalarEvent) or mapping[event.value] is not None:
                continue
            assert event.end_mark
            if not self._lines[event.end_mark.line][event.end_mark.column :].lstrip().startswith(":"):
                advice = 'write [a, b] for a list, "a, b" for text, or `key: value`'
                message = f"'{event.value}' has no value: inside {{...}} a comma starts the next key; {advice}"
                raise ParseError(_line_of(event), message)


def _merge(mapping: DictWithLines) -> None:
    """Replace `<<` with the keys of the mappings that it names. A key that is already there stays as it is."""
    merged = mapping.pop(MERGE_KEY)
    sources = merged if isinstance(merged, list) else [merged]
    for source in sources:
        if not isinstance(source, DictWithLines):
            raise ParseError(mapping.lines[MERGE_KEY], "<< merges a mapping, or a list of them")
        for key, value in source.items():
            if key not in mapping:
                mapping[key] = value
                mapping.lines[key] = source.lines[key]


def _line_of(event: Any) -> int:
    line: int = event.start_mark.line
    return line + 1
