"""Recognising a credential that nobody declared, by its shape or by the name that it is kept under."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

# The first group of each, which may be empty, is the part that comes before the credential.
SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\w+/=\s\\:,]*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?",
        # Tokens whose issuer gives them a prefix.
        r"()\b(?:gh[pousr]_|github_pat_|glpat-|nvapi-|sk-|hf_|xox[abprs]-|npm_)[\w-]{16,}",
        # AWS access key ids.
        r"()\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
        # JSON web tokens.
        r"()\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*",
        # HTTP headers, also inside JSON.
        r"(?i)(\b(?:authorization|cookie)\\?[\"']?: *\\?[\"']?)[^\n\"'\\]{8,}",
        # Bearer tokens, but not an ordinary word after "bearer".
        r"(?i)(\bbearer +)(?![a-z]+\b[^\w.~+/=-])[\w.~+/=-]{8,}",
        # Settings whose name says that they are secret.
        r"(?i)((?:token|secret|password|passwd|api[_-]?key|access[_-]?key)\\?[\"']? *[=:] *\\?[\"']?)"
        r"(?!\[redacted)[^\s\"'\\,&}]{8,}",
        # Options whose name says so, but not an ordinary word after one.
        r"(?i)(--(?:[a-z]{1,20}-){0,3}(?:token|password|passwd|api-?key|access-?key) +[\"']?)"
        r"(?![-$]|\[redacted|(?-i:[a-z]{1,12})\b)[^\s\"'\\`]{8,}",
        # Passwords in URLs.
        r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)",
    )
]
SECRET_NAME = re.compile(
    r"(?i:token|secrets?|passwords?|passwd|passphrase|credentials?|(api|access|secret|private)[_-]?key"
    r"|(^|[_.-])pass|[_.-]pwd?)$|[a-z](Pass|Pwd)$"
)
NO_VALUE = re.compile(r"|true|false|yes|no|on|off|none|null|0|1", re.IGNORECASE)
ORDINARY_TEXT = re.compile(r".{,7}|[a-z]{,12}", re.DOTALL)


def is_secret_name(name: str) -> bool:
    """`db_password` is one. `password_file` and `max_tokens` are not."""
    return bool(SECRET_NAME.search(name))


def could_be_ordinary(value: str) -> bool:
    """Whether a password is so short, or so like a word, that the same text elsewhere need not be the password."""
    return bool(ORDINARY_TEXT.fullmatch(value))


def is_credential(name: str, value: object) -> bool:
    """Whether this is a secret, going by its name. A switch or an empty value is not."""
    return isinstance(value, str | int) and is_secret_name(name) and not NO_VALUE.fullmatch(str(value))


def named_parts(value: dict[str, Any] | list[Any], name: str) -> Iterator[tuple[str, Any]]:
    """Yield each item of JSON-like data with the name that it goes by. `name` is that of the whole."""
    if isinstance(value, list):
        for previous, item in zip(["", *value], value, strict=False):
            follows_an_option = isinstance(previous, str) and re.fullmatch(r"--[\w-]+", previous)
            yield (previous if follows_an_option and not is_secret_name(name) else name), item
        return
    for key, item in value.items():
        own_name = str(value.get("name", value.get("key", key))) if key == "value" else key
        yield (name if is_secret_name(name) else own_name), item


def found_in(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yield each credential in JSON-like data, after the name that it is kept under."""
    if isinstance(value, dict | list):
        for inner_name, item in named_parts(value, name):
            yield from found_in(item, inner_name)
    elif is_credential(name, value):
        yield name, str(value)
    elif isinstance(value, str):
        variable, _, assigned = value.partition("=")
        if re.fullmatch(r"[\w.-]+", variable) and is_credential(variable, assigned):
            yield variable, assigned
        for start, end in shaped_spans(value):
            yield name, value[start:end]


def shaped_spans(text: str) -> list[tuple[int, int]]:
    """Where `text` has something that is shaped like a credential."""
    return [(match.end(1), match.end()) for shape in SHAPES for match in shape.finditer(text)]
