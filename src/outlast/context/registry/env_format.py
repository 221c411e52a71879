"""A registry of variables, as a dotenv library or a shell script writes it.

python-dotenv reads each setting, unless its value is quoted in a way that only a shell knows.
"""

from __future__ import annotations

import io
import re
from typing import Any

from dotenv.parser import Reader, parse_binding

from outlast.context.registry import repeats

# For dotenv, the `\'` in `'it\'s'` is an apostrophe. It ends the quotes only if nothing but more quoting follows.
SINGLE_QUOTED = r"""'[^']*+(?:(?<!\\)'|'(?=[\s"\\]|\Z))"""
DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*+"'
ESCAPED = r"\\."
SHELL_SETTING = re.compile(
    rf"""
    \s*+ (?:export[ \t]+)? (?P<key>[^=\#\s'"]++) =
    (?P<value>
        (?=['"]) (?: {SINGLE_QUOTED} | {DOUBLE_QUOTED} | {ESCAPED} | [^\s'"\\] )++  # As in 'it'\''s'.
      | (?: \\\W | [^\n'"\\ \t] | [ \t]++(?![\#\n]|\Z) )++                         # As in it\'s.
    )
    (?: [ \t]++ (?:\#[^\n]*+)? )? (?:\n|\Z)
    """,
    re.DOTALL | re.VERBOSE,
)
PIECE = re.compile(rf"{SINGLE_QUOTED}|{DOUBLE_QUOTED}|{ESCAPED}", re.DOTALL)
ESCAPE = re.compile(r"\\(.)", re.DOTALL)
# Outside quotes, and inside double quotes, dotenv would keep the backslash before one of these.
BARE_SHELL_ESCAPES = {"'", '"', " ", "\n"}
QUOTED_SHELL_ESCAPES = {"$", "`", "\n"}


def parse(text: str) -> dict[str, Any]:
    """A table of the variables. Raises ValueError."""
    reader = Reader(io.StringIO(text, newline=None))
    settings = []
    while reader.has_next():
        setting = SHELL_SETTING.match(reader.string, reader.position.chars)
        if setting and _is_for_a_shell(setting["value"]):
            reader.read(len(setting[0]))
            settings.append((setting["key"], PIECE.sub(_unquoted, setting["value"])))
            continue
        binding = parse_binding(reader)
        if binding.error or (binding.key is not None and binding.value is None):
            raise ValueError(f"setting {len(settings) + 1} is not KEY=VALUE")
        if binding.key is not None and binding.value is not None:
            settings.append((binding.key, binding.value))
    return repeats.table_of(settings)


def _is_for_a_shell(value: str) -> bool:
    escaped = set(ESCAPE.findall(value))
    if re.fullmatch(DOUBLE_QUOTED, value, re.DOTALL):
        return bool(escaped & QUOTED_SHELL_ESCAPES)
    return value.startswith(("'", '"')) or bool(escaped & BARE_SHELL_ESCAPES)


def _unquoted(piece: re.Match[str]) -> str:
    text = piece[0]
    if text.startswith("'"):
        return text[1:-1]
    if text.startswith('"'):
        return re.sub(r'\\\n|\\([$`"\\])', r"\1", text[1:-1])
    return "" if text == "\\\n" else text[1]
