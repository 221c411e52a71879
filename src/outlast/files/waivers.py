"""Adding waivers to a profile. Lines are put in, and every other byte of the user's file stays as it is."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from outlast.errors import Invalid
from outlast.files import reader, yaml_parser

KEYS = ("sweep", "waive")


def added_to(path: Path, waivers: Mapping[str, str]) -> str:
    """The profile's new text. Each waiver has its reason, and one that is there already keeps its own."""
    old = reader.read(path)
    there = (old.get("sweep") or {}).get("waive") or {}
    new = {waiver: reason for waiver, reason in waivers.items() if waiver not in there}
    wanted = {**old, "sweep": {**(old.get("sweep") or {}), "waive": {**there, **new}}}
    try:
        text = path.read_bytes().decode()
        text = _inserted(text, new) if new else text
        if yaml_parser.parse(text.encode()) == wanted:
            return text
    except (UnicodeError, yaml.YAMLError, yaml_parser.ParseError):
        pass
    lines = "\n".join(_block({"sweep": {"waive": new}}))
    raise Invalid(f"{reader.shown(path)} is written in a way that Outlast cannot add to, so add this by hand:\n{lines}")


def _inserted(text: str, waivers: dict[str, str]) -> str:
    root = node = yaml.compose(text, Loader=yaml.SafeLoader)
    assert isinstance(node, yaml.MappingNode)
    missing = list(KEYS)
    while missing and (inner := _mapping_at(node, missing[0])):
        node = inner
        del missing[0]
    addition: dict[str, Any] = dict(waivers)
    for key in reversed(missing):
        addition = {key: addition}

    newline = "\r\n" if "\r\n" in text else "\n"
    if node.flow_style:
        place = text.index("{", node.start_mark.index) + 1
        return text[:place] + _quoted(addition)[1:-1] + (", " if node.value else "") + text[place:]
    first_key = node.value[0][0].start_mark
    indent = " " * first_key.column
    if node is root:
        return text.rstrip("\r\n") + newline + "".join(indent + line + newline for line in _block(addition))
    return (
        text[: first_key.index]
        + "".join(line + newline + indent for line in _block(addition))
        + text[first_key.index :]
    )


def _mapping_at(node: yaml.MappingNode, key: str) -> yaml.MappingNode | None:
    return next(
        (value for name, value in node.value if name.value == key and isinstance(value, yaml.MappingNode)), None
    )


def _block(mapping: Mapping[str, Any]) -> list[str]:
    lines = []
    for key, value in mapping.items():
        if isinstance(value, Mapping):
            lines += [f"{key}:", *(f"  {line}" for line in _block(value))]
        else:
            lines.append(f"{_quoted(key)}: {_quoted(value)}")
    return lines


def _quoted(value: object) -> str:
    """JSON is YAML too."""
    return json.dumps(value, ensure_ascii=False)
