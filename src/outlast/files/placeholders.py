"""`${{ name }}`. A value is always data: it never splits an argument, and never becomes shell code or a pattern."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from outlast.files.shell_quoting import QuoteTracker

OPENING = "${{"
PLACEHOLDER = re.compile(r"\$\{\{\s*([\w-]+)\s*\}\}")
BUILT_IN = ("name", "fixture", "registry_file", "home", "tool", "canary")
WITHOUT_DOLLAR = re.compile(r"(?<!\$)\{\{\s*([A-Za-z_][\w-]*)\s*\}\}")
GO_WORDS = ("end", "else", "break", "continue", "println", "true", "false")  # A Go template may have one alone.

# The keys and list indexes that lead to a value inside nested data.
Keys = tuple[str | int, ...]


class Use(NamedTuple):
    """One placeholder in some data."""

    keys: Keys
    name: str | None  # This is None for a `${{` that begins no valid placeholder.


class Source(NamedTuple):
    """Text as it was written, and the values for its placeholders."""

    template: str
    values: Mapping[str, str]


class Script(NamedTuple):
    """A shell script, and the environment variables that it reads its values from."""

    text: str
    variables: dict[str, str]


class Filled(str):
    """Text with its values put in. It keeps its source, for the types that must quote a value as they put it in."""

    template: str
    values: Mapping[str, str]


def render(template: str, values: Mapping[str, str], quote: Callable[[str], str] = str) -> str:
    """Put the values in, each passed through `quote`. A placeholder that has no value stays as it is."""

    def replacement(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return quote(values[name]) if name in values else placeholder[0]

    return PLACEHOLDER.sub(replacement, template)


def fill(data: Any, values: Mapping[str, str]) -> Any:
    """A copy of `data` with values in place of the placeholders, in keys too."""
    if isinstance(data, dict):
        return {fill(key, values): fill(value, values) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [fill(item, values) for item in data]
    if isinstance(data, str) and (OPENING in data or "~" in data):  # A `~` may turn into `${{ home }}`.
        filled = Filled(render(data, values))
        filled.template = data
        filled.values = values
        return filled
    return data


def source(text: str) -> Source:
    """What `text` was before `fill`. Text that was never filled is its own template."""
    if isinstance(text, Filled):
        return Source(text.template, text.values)
    return Source(text, {})


def uses(data: Any, keys: Keys = ()) -> Iterator[Use]:
    """Each placeholder in `data`, in keys too."""
    if isinstance(data, str):
        if OPENING in data:
            for name in PLACEHOLDER.findall(data):
                yield Use(keys, name)
            if OPENING in PLACEHOLDER.sub("", data):
                yield Use(keys, None)
    elif isinstance(data, dict):
        for key, value in data.items():
            yield from uses(key, (*keys, key))
            yield from uses(value, (*keys, key))
    elif isinstance(data, list | tuple):
        for index, item in enumerate(data):
            yield from uses(item, (*keys, index))


def names_in(data: Any) -> set[str]:
    return {use.name for use in uses(data) if use.name}


def with_home(template: str) -> str:
    """Turn a leading `~` into the placeholder for the tool's HOME."""
    if template == "~" or template.startswith("~/"):
        return "${{ home }}" + template.removeprefix("~")
    return template


def written(name: str) -> str:
    return f"${{{{ {name} }}}}"


def as_literal_glob(pattern: str) -> str:
    """Rewrite a glob that was made from a file's name, so that only `${{ name }}` in it reads as a placeholder.

    A character that a log could not keep becomes a wildcard.
    """
    parts = [re.sub(r"[${]", r"[\g<0>]", part) for part in pattern.split(written("name"))]
    return re.sub("[\n\ufffd]+", "*", written("name").join(parts))


def check_braces(text: str, any_name: bool = False) -> None:
    """Raise ValueError for a placeholder that lacks its `$`.

    Only a built-in name is surely one, unless the caller knows that the text is no template for another program.
    """
    for found in WITHOUT_DOLLAR.finditer(text):
        if found[1] in BUILT_IN or (any_name and found[1] not in GO_WORDS):
            raise ValueError(f"{found[0]} is no placeholder; write {written(found[1])}")


def for_shell(template: str, values: Mapping[str, str]) -> Script:
    """Replace each placeholder with a variable, quoted to suit where it stands, so that no value is read as code."""
    quotes = QuoteTracker(template)
    variables: dict[str, str] = {}
    pieces = []
    position = 0
    while position < len(template):
        if placeholder := PLACEHOLDER.match(template, position):
            variable = f"OUTLAST_VALUE_{len(variables)}"
            variables[variable] = values.get(placeholder[1], placeholder[0])
            pieces.append(quotes.reference(variable, variables[variable]))
            position = placeholder.end()
        else:
            token = quotes.read_token(position)
            pieces.append(token)
            position += len(token)
    return Script("".join(pieces), variables)
