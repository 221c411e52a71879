"""Pydantic's validation errors, reworded for someone who is writing YAML."""

from __future__ import annotations

import re
from typing import NamedTuple

from pydantic_core import ErrorDetails

from outlast.errors import unknown
from outlast.files.placeholders import Keys
from outlast.files.types import AT_KEY

MAX_ERRORS = 10
MESSAGES_BY_TYPE = {
    "dict_type": "expected a mapping",
    "list_type": "expected a list; start each item with a dash",
    "string_type": "expected text; quote it if it has a colon or brackets",
    "int_parsing": "expected a whole number",
    "float_parsing": "expected a number",
    "bool_parsing": "expected true or false",
    "too_short": "must not be empty",
    "string_too_short": "must not be empty",
}


class Explanation(NamedTuple):
    keys: Keys  # These lead to the value that is wrong.
    message: str


def explain(errors: list[ErrorDetails], about: str = "") -> list[Explanation]:
    """Reword the first few errors. Each message begins with `about`, which is usually the name of a step or probe."""
    return [_explain(error, about) for error in errors[:MAX_ERRORS]]


def _explain(error: ErrorDetails, about: str) -> Explanation:
    keys = error["loc"]
    name = _innermost_name(keys)
    if error["type"] == "missing":
        return Explanation(keys, _join(about, f"the key '{name}' is missing"))
    if error["type"] == AT_KEY:
        keys = (*keys, error["ctx"]["key"])
    return Explanation(keys, _join(about, name, _reword(error)))


def _innermost_name(keys: Keys) -> str:
    # Among the keys are list indexes, and labels of pydantic's own such as `[key]` and `list[str]`.
    names = [key for key in keys if isinstance(key, str) and "[" not in key]
    return names[-1] if names else ""


def _reword(error: ErrorDetails) -> str:
    if error["type"] == "dict_type" and (table := _table_meant(error["input"])):
        return f"expected a mapping; write {table}"
    if error["type"] in MESSAGES_BY_TYPE:
        return MESSAGES_BY_TYPE[error["type"]]
    if error["type"] == "literal_error":
        # Pydantic gives the choices only as text: 'a', 'b' or 'c'.
        choices = re.findall(r"'([^']*)'", error["ctx"]["expected"])
        return unknown("value", error["input"], choices)
    return error["msg"].removeprefix("Value error, ").replace("Input should", "must")


def _table_meant(written: object) -> str | None:
    """How `a=1, b=2`, or a list of such items, is written as a mapping."""
    items = re.split(r",\s*|\s+(?=[\w.-]+=)", written) if isinstance(written, str) else written
    if not isinstance(items, list) or not items or not all(isinstance(item, str) and "=" in item for item in items):
        return None
    # The values are left out, because one of them may be a secret.
    return "{" + ", ".join(f"{item.partition('=')[0]}: ..." for item in items) + "}"


def _join(*parts: str) -> str:
    return ": ".join(part for part in parts if part)
