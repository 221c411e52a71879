"""A registry in YAML, read so that nothing that was typed is lost."""

from __future__ import annotations

import json
import re
from typing import Any

import yaml

from outlast.context.registry import repeats
from outlast.context.registry.errors import Blank, PastLimit
from outlast.files.yaml_parser import (
    LOADER,
    MAX_DEPTH,
    MAX_VALUES,
    Builder,
    LimitError,
    ParseError,
    explain_syntax_error,
)
from outlast.model.registry import ExactFloat

TAG_KEY = "!"  # A mapping that has a tag gets this key, with the tag as its value.
STANDARD_TAGS = "tag:yaml.org,2002:"
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
CHARACTERS_PER_VALUE = 16


def parse(text: str) -> Any:
    """The one document, or a list of them if there are several. Raises ValueError."""
    # A file cannot hold more values than characters unless aliases multiply them, so only that meets this limit.
    builder = _RegistryBuilder(yaml.parse(text, LOADER), max_values=MAX_VALUES + len(text))
    try:
        documents = builder.all_documents()
    except LimitError as error:
        raise PastLimit(f"is past a limit: {error.message}") from None
    except ParseError as error:
        raise ValueError(f"line {error.line}: {error.message}") from None
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or str(error)
        # libyaml has a limit of its own, which it can meet while it reads ahead. It has no error codes.
        if "nesting depth" in problem:
            raise PastLimit(f"is nested more than {MAX_DEPTH} deep") from None
        if isinstance(error, yaml.MarkedYAMLError):
            explained = explain_syntax_error(text, error)
            problem = f"line {explained.line}: {explained.message.removeprefix('not valid YAML: ')}"
        raise ValueError(problem) from None
    if not documents:
        raise Blank("is empty")
    filled = [_without_lines(document) for document in documents if document is not None]
    if len(filled) > 1:
        return filled
    return filled[0] if filled else None


def _without_lines(value: Any) -> Any:
    """JMESPath's functions, such as `keys`, refuse the parser's own kinds of mapping and list."""
    if isinstance(value, dict):
        return {key: _without_lines(item) for key, item in value.items()}
    if isinstance(value, list):
        items = [_without_lines(item) for item in value]
        return repeats.Repeated(items) if isinstance(value, repeats.Repeated) else items
    return value


class _RegistryBuilder(Builder):
    """Takes whatever a program may write: any tag, any kind of key, and a key that is written twice."""

    def scalar(self, event: Any) -> Any:
        """A scalar becomes a number only if that number is written back the same. So `1.10` and `0600` stay text."""
        text: str = event.value
        # An alias of a long text takes as much room as many values.
        self.count(event, len(text) // CHARACTERS_PER_VALUE, depth=0)
        is_plain = event.implicit[0]
        if is_plain and text in WORDS:
            return WORDS[text]
        if is_plain and NUMBER.fullmatch(text):
            number = ExactFloat(text) if "." in text else int(text)
            if json.dumps(number) == text:
                return number
        return text

    def tagged(self, event: Any, value: Any) -> Any:
        """A tag such as `!Running` is often the state itself, so it becomes part of the value."""
        if event.tag.startswith(STANDARD_TAGS):
            return value
        if isinstance(value, dict):
            return {TAG_KEY: event.tag, **value}
        if isinstance(value, list):
            return {TAG_KEY: event.tag, "items": value}
        return f"{event.tag} {value}".rstrip()

    def key(self, event: Any, value: Any, earlier_lines: dict[str, int]) -> str:
        if isinstance(event, yaml.ScalarEvent):
            return str(event.value)
        return value if isinstance(value, str) else json.dumps(value)

    def put(self, mapping: dict[str, Any], key: str, value: Any) -> None:
        repeats.put(mapping, key, value)
