"""`${{ name }}`. A value is always data: it never splits an argument, and never becomes shell code or a pattern."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from typing import Any

PLACEHOLDER = re.compile(r"\$\{\{\s*([\w-]+)\s*\}\}")
BUILT_IN = ("name", "fixture", "registry_file", "home", "tool", "canary")
SHELL_TOKEN = re.compile(rf"{PLACEHOLDER.pattern}|<<-?\s*['\"]?\w+['\"]?|\\.|\$\(|(?<!\S)#|.", re.DOTALL)


class Filled(str):
    """Text with its values in. It keeps its template for the types that put values in their own way."""

    template: str
    values: Mapping[str, str]


def render(template: str, values: Mapping[str, str], quote: Callable[[str], str] = str) -> str:
    return PLACEHOLDER.sub(lambda found: quote(values[found[1]]) if found[1] in values else found[0], template)


def fill(data: Any, values: Mapping[str, str]) -> Any:
    """A copy of `data` with values in place of the placeholders, in keys too."""
    if isinstance(data, dict):
        return {fill(key, values): fill(value, values) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [fill(value, values) for value in data]
    if isinstance(data, str) and "${{" in data:
        filled = Filled(render(data, values))
        filled.template, filled.values = data, values
        return filled
    return data


def source(text: str) -> tuple[str, Mapping[str, str]]:
    """The template of `text`, and the values for it."""
    return (text.template, text.values) if isinstance(text, Filled) else (text, {})


def uses(data: Any, where: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], str | None]]:
    """Each placeholder in `data` with its place. A `${{` that begins no placeholder is given as None."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from uses(key, (*where, key))
            yield from uses(value, (*where, key))
    elif isinstance(data, list | tuple):
        for index, value in enumerate(data):
            yield from uses(value, (*where, index))
    elif isinstance(data, str) and "${{" in data:
        yield from ((where, name) for name in PLACEHOLDER.findall(data))
        if "${{" in PLACEHOLDER.sub("", data):
            yield where, None


def with_home(template: str) -> str:
    return "${{ home }}" + template[1:] if template == "~" or template.startswith("~/") else template


def split(template: str) -> list[str]:
    """Split a command line into arguments, leaving each placeholder whole."""
    return shlex.split(PLACEHOLDER.sub(r"${{\1}}", template))


def for_shell(template: str, values: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """A script that reads each value from a variable, quoted to suit where it stands, and those variables."""
    variables: dict[str, str] = {}
    pieces, inside, documents = [], [""], list[str]()  # inside: the open quotes, brackets, comment or here-document
    position = 0
    while found := SHELL_TOKEN.match(template, position):
        token, position, where = found[0], found.end(), inside[-1]
        if found[1]:
            variable = f"OUTLAST_VALUE_{len(variables)}"
            variables[variable] = values.get(found[1], token)
            reference = "${" + variable + "}"
            if where == "<<" and documents[0][-1] in "'\"":
                raise ValueError("a placeholder cannot be filled in a here-document whose end word is quoted")
            token = reference if where in ('"', "<<") else f"'\"{reference}\"'" if where == "'" else f'"{reference}"'
        elif token == "\n" and where in ("", "(", "#", "<<"):
            if where == "<<" and template[: position - 1].rpartition("\n")[2].strip() == _end_word(documents[0]):
                documents.pop(0)
            inside[-1:] = [] if where in ("#", "<<") else [where]
            inside += ["<<"] if documents else []
        elif where == "'" and token[0] != "'" and len(token) > 1:
            token, position = token[0], found.start() + 1  # nothing is special in single quotes
        elif where in ("#", "<<") or (where == "'" and token != "'"):
            pass
        elif token == where != "(" or (token == ")" and where == "("):
            inside.pop()
        elif token == "$(" or (where != '"' and token in ("'", '"', "(", "#")):
            inside.append(token[-1])
        elif token.startswith("<<") and where != '"':
            documents.append(token)
        elif token.startswith("<<"):
            token, position = "<<", found.start() + 2
        pieces.append(token)
    return "".join(pieces), variables


def _end_word(redirection: str) -> str:
    return redirection.lstrip("<- \t").strip("'\"")
