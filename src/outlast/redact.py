"""Making text safe to write anywhere: no secret, no terminal escape, no workflow command."""

from __future__ import annotations

import base64
import html
import json
import re
import shlex
import urllib.parse
from typing import Any

MASK = "[redacted]"
SHORTEST_FORM = 6  # a shorter fragment or encoding of a secret would match ordinary text
LONGEST_END = 120
ESCAPES = re.compile(r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]")
COLOURS = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Each shape's first group, if it has one, is the part that stays.
SHAPES = [
    re.compile(pattern)
    for pattern in (
        r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\w+/=\s\\:,]*(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?",
        r"()\b(?:gh[pousr]_|github_pat_|glpat-|nvapi-|sk-|hf_|xox[abprs]-|npm_)[\w-]{16,}",
        r"()\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
        r"()\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*",
        r"(?i)(\b(?:authorization|cookie)\\?[\"']?: *\\?[\"']?)[^\n\"'\\]{8,}",
        r"(?i)(\bbearer +)(?![a-z]+\b[^\w.~+/=-])[\w.~+/=-]{8,}",
        r"(?i)((?:token|secret|password|passwd|api[_-]?key|access[_-]?key)\\?[\"']? *[=:] *\\?[\"']?)"
        r"(?!\[redacted)[^\s\"'\\,&}]{8,}",
        r"(://[^\s/:@]{1,200}:)[^\s/@]{1,500}(?=@)",
    )
]


def plain(text: str) -> str:
    """`text` without terminal escapes or control characters; it is also safe in XML."""
    text = ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return UNPRINTABLE.sub("\ufffd", text)


def inert(text: str) -> str:
    """`text` with nothing that a CI runner would take for a command, such as `::error::` at the start of a line."""
    return re.sub(r"(?m)^(\s*:):", r"\1 :", re.sub(r"##(vso)?\[", r"## \1[", text))


def _forms(secret: str) -> set[str]:
    """The ways in which a secret gets written, but for base64."""
    quoted = {urllib.parse.quote(secret, safe, errors="replace") for safe in ("", "/", "!'()*")}
    quoted |= {form.replace("%20", "+") for form in quoted}
    quoted |= {re.sub(r"%[0-9A-F]{2}", lambda found: found[0].lower(), form) for form in quoted}
    escaped = {json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    escaped |= {re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", form) for form in escaped}  # as Go writes it
    escaped |= {form.replace("/", "\\/") for form in escaped} | {json.dumps(form)[1:-1] for form in escaped}
    others = {repr(secret)[1:-1], shlex.quote(secret).strip("'"), html.escape(secret), re.escape(secret), plain(secret)}
    lines = {line.strip() for line in secret.splitlines()}
    return {secret} | {form for form in quoted | escaped | others | lines if len(form) >= SHORTEST_FORM}


def _base64_forms(secret: str) -> set[str]:
    """Its base64 alone, and the characters that it alone decides at each of the three offsets in longer data."""
    raw = secret.encode(errors="replace")
    forms = {base64.b64encode(raw).decode()}
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        forms.add(encoded[(offset * 8 + 5) // 6 : (offset + len(raw)) * 8 // 6])
    forms |= {form.translate(str.maketrans("+/", "-_")) for form in forms}
    return {form for form in forms if len(form) >= SHORTEST_FORM}


class Redactor:
    def __init__(self) -> None:
        self.needles: dict[bytes, str] = {}  # each form of each secret, with the secret's name
        self._patterns: list[re.Pattern[str]] = []

    def add(self, name: str, secret: str) -> None:
        if not secret or secret.encode(errors="replace") in self.needles:
            return
        forms, encoded = _forms(secret), _base64_forms(secret)
        self.needles = {**self.needles, **{form.encode(errors="replace"): name for form in forms | encoded}}
        choices = [re.escape(form) for form in sorted(forms, key=len, reverse=True)]
        choices += [r"\n?".join(map(re.escape, form)) for form in sorted(encoded, key=len, reverse=True)]  # wrapped
        # pytest shortens a long value in a failed assertion to its two ends.
        ends = range(min(len(secret), LONGEST_END), SHORTEST_FORM - 1, -1)
        choices += [rf"{re.escape(secret[:size])}(?=\.\.\.)|(?<=\.\.\.){re.escape(secret[-size:])}" for size in ends]
        self._patterns = [*self._patterns, re.compile("|".join(choices))]

    @property
    def reach(self) -> int:
        """How far into a text a secret can reach that was cut at its edge."""
        return max(map(len, self.needles), default=0) * 2 + 256

    def leaks(self, data: bytes) -> set[str]:
        """The names of the secrets that occur in `data`."""
        if not self.needles:
            return set()
        data = COLOURS.sub(b"", data) if b"\x1b" in data else data
        unwrapped = data.translate(None, b"\r\n")
        return {name for needle, name in self.needles.items() if needle in (data if b"\n" in needle else unwrapped)}

    def text(self, text: str) -> str:
        text = plain(text)
        # Every secret is looked for in the same text, so that masking one cannot break up another that overlaps it.
        spans = sorted(found.span() for pattern in self._patterns for found in pattern.finditer(text))
        pieces, position = [], 0
        for start, end in spans:
            if start >= position:
                pieces += [text[position:start], MASK]
            position = max(position, end)
        text = "".join(pieces) + text[position:]
        for shape in SHAPES:
            text = shape.sub(rf"\1{MASK}", text)
        return text

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.data(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value

    def brief(self, text: str, most: int = 2000) -> str:
        """Redact, then shorten; the other way round could leave half a secret."""
        text = self.text(text)
        return text if len(text) <= most else f"{text[: most // 2]}\n[...]\n{text[-most // 2 :]}"
