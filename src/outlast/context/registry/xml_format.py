"""A registry in XML. An attribute is a key that starts with `@`, and the text beside attributes is `#text`."""

from __future__ import annotations

import re
from typing import Any
from xml.parsers.expat import ExpatError

import xmltodict

FILTERED = re.compile(r'([\w:.-]+)"\[|([\w]+)\[')


def parse(text: str) -> dict[str, Any]:
    try:
        return dict(xmltodict.parse(text.lstrip()))
    except ExpatError as error:
        raise ValueError(str(error)) from None


def with_lists_for(query: str, content: Any) -> Any:
    """An element is a list only while it is repeated. One that the query takes for a list has to be one always."""
    names = {quoted or plain for quoted, plain in FILTERED.findall(query)}

    def listed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(listed, value))
        if not isinstance(value, dict):
            return value
        return {
            key: listed([inner] if key in names and not isinstance(inner, list) else inner)
            for key, inner in value.items()
        }

    return listed(content)
