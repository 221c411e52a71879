"""Finding the query that picks one instance's entry out of a file that holds several."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from outlast.context.registry import sqlite_format
from outlast.judge.noise import NAME
from outlast.model.snapshots import RegistryFile

TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
DEEPEST_NAME = 3  # An entry has its name no more than this many levels inside it.


def jmespath_queries(content: Any, name: str, path: str = "") -> Iterator[str]:
    """Yield each query that may select the instance's entry, those nearer to the top first."""
    if isinstance(content, list):
        yield from _filters(content, name, path)
    if not isinstance(content, dict):
        return
    for key in content:
        if name in key:
            yield _below(path, json.dumps(key.replace(name, NAME), ensure_ascii=False))
    # Here the keys are ids, and each value has its instance's name.
    by_id = list(_filters(list(content.values()), name, f"values({path or '@'})"))
    for key, inner in content.items():
        yield from jmespath_queries(inner, name, _below(path, _identifier(key)))
    yield from by_id


def _filters(items: list[Any], name: str, path: str) -> Iterator[str]:
    conditions = [condition for item in items for condition in _conditions(item, name, "", DEEPEST_NAME)]
    # A field that is the name and nothing else is the likeliest to be what the tool goes by.
    for condition in sorted(conditions, key=lambda text: (f"'{NAME}'" not in text, "." in text, "name" not in text)):
        yield f"{path}[?{condition}] | [0]"


def _conditions(value: Any, name: str, field: str, depth: int) -> Iterator[str]:
    if isinstance(value, str) and name in value:
        yield f"{field or '@'}=={_literal(value, name)}"
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, str) and name in item:
                yield f"contains({field or '@'} || `[]`, {_literal(item, name)})"
    elif isinstance(value, dict) and depth:
        for key, inner in value.items():
            yield from _conditions(inner, name, _below(field, _identifier(key)), depth - 1)


def _literal(text: str, name: str) -> str:
    return "'" + text.replace(name, NAME).replace("'", "\\'") + "'"


def _identifier(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key) else json.dumps(key, ensure_ascii=False)


def _below(path: str, step: str) -> str:
    return f"{path}.{step}" if path else step


def text_patterns(lines: list[str], name: str, other_name: str) -> Iterator[str]:
    """Yield regular expressions for the instance's block or line, in a text that has another instance's too."""
    own = [place for place, line in enumerate(lines) if name in line]
    if not own:
        return
    first, last = (_line_up_to_the_name(lines[place], name) for place in (own[0], own[-1]))
    is_one_block = all(other_name not in line for line in lines[own[0] : own[-1]])
    if own[1:] and is_one_block and first != last and not lines[own[-1]][0].isspace():
        yield f"{first}(?s:.*?){last}.*"
    if "".join(lines[own[0] + 1 : own[0] + 2])[:1] in (" ", "\t"):
        yield rf"{first}.*(?:\n[ \t].*)*"
    yield f"^.*{NAME}.*"


def _line_up_to_the_name(line: str, name: str) -> str:
    """A number or an id before the name differs from one instance to the next."""
    start = re.escape(line.partition(name)[0]).replace("\\ ", " ").replace("\\#", "#")
    return "^" + re.sub(r"[A-Za-z0-9]*\d[A-Za-z0-9]*", r"\\w+", start) + NAME


def sql_queries(database: RegistryFile, name: str, home: str) -> Iterator[str]:
    """Yield a query for each column that has the name, with those that have nothing else first."""
    exact, partial = [], []
    for table in sqlite_format.rows(database, TABLES, name):
        select = f"SELECT * FROM {_sql_identifier(table['name'])}"
        for row in sqlite_format.rows(database, select, name):
            for column, value in row.items():
                if value == name:
                    exact.append(f"{select} WHERE {_sql_identifier(column)} = :name")
                elif isinstance(value, str) and value.count(name) == 1:
                    before, after = ("'" + part.replace("'", "''") + "'" for part in value.split(name))
                    # A query takes no placeholder, and HOME is another on each kind of host.
                    test = f"{'LIKE' if home in value else '='} {before} || :name || {after}".replace(home, "%")
                    partial.append(f"{select} WHERE {_sql_identifier(column)} {test}")
    yield from dict.fromkeys(exact + partial)


def _sql_identifier(word: str) -> str:
    return '"' + word.replace('"', '""') + '"'
