"""Making text safe to write anywhere: no secret, no terminal escape, no workflow command."""

from __future__ import annotations

import array
import base64
import fnmatch
import html
import json
import math
import os
import re
import shlex
import urllib.parse
from collections import Counter
from collections.abc import Iterable
from typing import Any

from outlast import credentials
from outlast.agent.finder import Finder, Strand, squeeze

MASK = "[redacted]"
ANY_MASK = re.compile(r"\[redacted(?: \d+)?\]")  # Keys that differ only in their secrets have numbered masks.
MIN_FORM_LENGTH = 6  # A shorter fragment or encoding of a secret would match ordinary text.
RUN = 12  # This many of a secret's letters and digits in a row give it away, whatever stands between them.
MIN_RUN = 8  # A secret with fewer than RUN counts when all of them are there, unless it has fewer than this.
MAX_END_LENGTH = 120  # This is how much of each end of a shortened secret is looked for.
# This stands between a name and its value in JSON, YAML, INI, a command line, or a pair of `name` and `value`.
AFTER_A_NAME = r"""[\\"'\s=:,\[-]{1,40}(?:value[\\"'\s=:]{1,8})?"""

TERMINAL_ESCAPE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"  # A control sequence, such as a colour.
    r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # A control string, such as a window title.
    r"|\x1b[ -/]*[0-~]"  # Any other escape.
)
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """`text` without terminal escapes or control characters; it is also safe in XML."""
    text = TERMINAL_ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return UNPRINTABLE.sub("\ufffd", text)


def inert(text: str) -> str:
    """`text` with nothing that a CI runner would take for a command, such as `::error::` at the start of a line."""
    text = re.sub(r"##(vso)?\[", r"## \1[", text)
    return re.sub(r"(?m)^(\s*:):", r"\1 :", text)


class Redactor:
    """Finds and masks the secrets that it has been told of, in each form in which a program may write them."""

    def __init__(self) -> None:
        # Other threads read these while a secret is added, so they are replaced and never changed in place.
        self.needles: dict[bytes, str] = {}  # This maps each form of each secret to the secret's name.
        self.strands: dict[Strand, str] = {}  # So does this, for the forms that are also looked for in pieces.
        self._patterns: list[re.Pattern[str]] = []  # If one has a group, only that is masked.
        self.hidden: set[tuple[str, str]] = set()  # `hide` takes each of these names and values.
        self._names: dict[str, str] = {}

    @classmethod
    def of(cls, variables: Iterable[str]) -> Redactor:
        """One that knows the values of these environment variables."""
        redactor = cls()
        for name in variables:
            redactor.add(name, os.environ.get(name, ""))
        return redactor

    def add(self, name: str, secret: str) -> None:
        if not secret or secret.encode(errors="replace") in self.needles:
            return
        text_forms = _text_forms(secret)
        base64_forms = _base64_forms(secret)
        needles = [form.encode(errors="replace") for form in text_forms | base64_forms]
        if not secret.isascii():
            needles += [secret.encode(encoding, errors="replace") for encoding in ("utf-16-le", "utf-16-be")]
        self.needles = self.needles | dict.fromkeys(needles, name)
        self.strands = self.strands | dict.fromkeys(_strands(secret, base64_forms), name)
        self._patterns = [*self._patterns, _pattern_for(secret, text_forms, base64_forms)]

    def hide(self, name: str, value: str) -> bool:
        """Mask a credential that nobody declared, and say whether it is new. It does not count for `leaks`.

        One that could be ordinary text is masked only where it follows its name.
        """
        is_ordinary = credentials.could_be_ordinary(value)
        identity = (name if is_ordinary else "", value)
        if identity in self.hidden or value in MASK or (is_ordinary and not name):
            return False
        self.hidden = self.hidden | {identity}
        if is_ordinary:
            forms = _longest_first({value} | _json_forms(value))
            pattern = re.compile(rf"{re.escape(name)}{AFTER_A_NAME}({forms})(?![^\W_])")
        else:
            pattern = re.compile(_longest_first(_text_forms(value) | _base64_forms(value)))
        self._patterns = [*self._patterns, pattern]
        return True

    @property
    def reach(self) -> int:
        """How far into a text a secret can reach that was cut at its edge, allowing for line breaks and colours."""
        return Finder([*self.needles, *(value.encode(errors="replace") for _, value in self.hidden)]).reach

    def leaks(self, data: bytes) -> set[str]:
        """The names of the secrets that occur in `data`, whole or in pieces."""
        needles, strands = self.needles, self.strands
        if not needles:
            return set()
        names = [*needles.values(), *strands.values()]
        return {names[number] for number in Finder(list(needles), list(strands)).find(data)}

    def text(self, text: str) -> str:
        """`text` made plain, with every secret and everything shaped like a credential masked."""
        text = self._mask_secrets(plain(text))
        for shape in credentials.SHAPES:
            text = shape.sub(rf"\1{MASK}", text)
        return text

    def name(self, text: str) -> str:
        """Like `text`, for a name that comes again and again. It keeps the form that it was first given."""
        if text not in self._names:
            self._names[text] = self.text(text)
        return self._names[text]

    def known_secrets_in(self, value: Any) -> Any:
        """Like `data`, for text that has been redacted before more secrets were known."""
        if isinstance(value, dict):
            return {key: self.known_secrets_in(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.known_secrets_in(item) for item in value]
        return self._mask_secrets(value) if isinstance(value, str) else value

    def data(self, value: Any) -> Any:
        """A copy of JSON-like data with its text redacted, in keys too."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return self._with_keys_redacted({key: self.data(item) for key, item in value.items()})
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        return value

    def entry(self, value: Any, name: str = "") -> Any:
        """Like `data`, for a tool's own. It also masks what is kept under a name such as `password`, and numbers."""
        if isinstance(value, dict | list):
            items = [self.entry(item, inner_name) for inner_name, item in credentials.named_parts(value, name)]
            return items if isinstance(value, list) else self._with_keys_redacted(dict(zip(value, items, strict=True)))
        is_a_secret_number = isinstance(value, int) and self._mask_secrets(str(value)) == MASK
        return MASK if is_a_secret_number or credentials.is_credential(name, value) else self.data(value)

    def matches(self, name: str, pattern: str) -> bool:
        """Whether a name matches a glob, in which an escaped mask stands for any secret."""
        if fnmatch.fnmatchcase(name, pattern):
            return True
        return MASK[1:] in pattern and fnmatch.fnmatchcase(self.text(name), pattern)

    def brief(self, text: str, limit: int = 2000) -> str:
        """Redact, then shorten. The other way round could leave half a secret."""
        text = self.text(text)
        if len(text) <= limit:
            return text
        return f"{text[: limit // 2]}\n[...]\n{text[-limit // 2 :]}"

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where `text` has the secrets that this has been told of. The places may overlap."""
        # Every secret is looked for in the same text, so that masking one cannot break up another that overlaps it.
        whole = [match.span(pattern.groups) for pattern in self._patterns for match in pattern.finditer(text)]
        return sorted(whole + self._spans_of_pieces(text))

    def _with_keys_redacted(self, items: dict[str, Any]) -> dict[str, Any]:
        """Keys that become the same are numbered. That goes by their values, so that the secrets play no part in it."""
        masked = {key: self.text(key) for key in items}
        unchanged = {key for key in items if masked[key] == key}
        seen: Counter[str] = Counter()
        for key in sorted(items.keys() - unchanged, key=lambda key: json.dumps(items[key], sort_keys=True)):
            first = masked[key]
            seen[first] += 1
            while (candidate := _numbered(first, seen[first])) in unchanged:
                seen[first] += 1
            masked[key] = candidate
        return {masked[key]: item for key, item in items.items()}

    def _mask_secrets(self, text: str) -> str:
        pieces = []
        masked_up_to = 0
        for start, end in self.spans(text):
            if start >= masked_up_to:
                pieces += [text[masked_up_to:start], MASK]
            masked_up_to = max(masked_up_to, end)
        pieces.append(text[masked_up_to:])
        return "".join(pieces)

    def _spans_of_pieces(self, text: str) -> list[tuple[int, int]]:
        if not self.strands:
            return []
        squeezed = squeeze(text.encode(errors="replace"))
        spans = {span for strand in self.strands for span in strand.spans(squeezed)}
        if not spans:
            return []
        places = array.array("L", (match.start() for match in re.finditer("[A-Za-z0-9]", text)))
        return [(places[start], places[end - 1] + 1) for start, end in spans]


def _numbered(key: str, number: int) -> str:
    if number == 1:
        return key
    mask = f"{MASK[:-1]} {number}]"
    return key.replace(MASK, mask, 1) if MASK in key else key + mask


def _longest_first(forms: set[str]) -> str:
    """A pattern for any of these. The first alternative that matches wins, so longer forms come first."""
    return "|".join(re.escape(form) for form in sorted(forms, key=len, reverse=True))


def _strands(secret: str, base64_forms: set[str]) -> set[Strand]:
    """A run in an encoding is as long as it takes to hold RUN characters of the secret."""
    raw = secret.encode(errors="replace")
    runs = {squeeze(raw).decode(): RUN, raw.hex(): 2 * RUN, raw.hex().upper(): 2 * RUN}
    runs |= {squeeze(form.encode()).decode(): RUN * 4 // 3 for form in base64_forms}
    # A strand that is part of another would only be searched for twice.
    distinct = [letters for letters in runs if not any(letters in other and letters != other for other in runs)]
    return {Strand(letters, min(runs[letters], len(letters))) for letters in distinct if len(letters) >= MIN_RUN}


def _pattern_for(secret: str, text_forms: set[str], base64_forms: set[str]) -> re.Pattern[str]:
    alternatives = [_longest_first(text_forms)]
    # Base64 is often wrapped, and the line may break after any character.
    alternatives += [r"\n?".join(map(re.escape, form)) for form in sorted(base64_forms, key=len, reverse=True)]
    # pytest shortens a long value in a failed assertion to its two ends, with "..." between them.
    for length in range(min(len(secret), MAX_END_LENGTH), MIN_FORM_LENGTH - 1, -1):
        alternatives.append(rf"{re.escape(secret[:length])}(?=\.\.\.)")
        alternatives.append(rf"(?<=\.\.\.){re.escape(secret[-length:])}")
    return re.compile("|".join(alternatives))


def _text_forms(secret: str) -> set[str]:
    """The secret itself, however short, and each way of escaping it."""
    forms = _url_forms(secret) | _json_forms(secret)
    forms |= {repr(secret)[1:-1], shlex.quote(secret).strip("'"), html.escape(secret), re.escape(secret), plain(secret)}
    # One line of a secret that has several is a leak too.
    forms |= {line.strip() for line in secret.splitlines()}
    return {secret} | _long_enough(forms)


def _url_forms(secret: str) -> set[str]:
    # Encoders differ in which characters they leave alone, in how they write a space, and in the case of hex digits.
    forms = {urllib.parse.quote(secret, safe, errors="replace") for safe in ("", "/", "!'()*")}
    forms |= {form.replace("%20", "+") for form in forms}
    forms |= {re.sub(r"%[0-9A-F]{2}", lambda match: match[0].lower(), form) for form in forms}
    return forms


def _json_forms(secret: str) -> set[str]:
    forms = {json.dumps(secret, ensure_ascii=ascii_only)[1:-1] for ascii_only in (True, False)}
    # Go also escapes the characters that are special in HTML.
    forms |= {re.sub("[<>&]", lambda match: f"\\u{ord(match[0]):04x}", form) for form in forms}
    with_escaped_slashes = {form.replace("/", "\\/") for form in forms}
    escaped_twice = {json.dumps(form)[1:-1] for form in forms}
    return forms | with_escaped_slashes | escaped_twice


def _base64_forms(secret: str) -> set[str]:
    """The secret in base64, both on its own and as a part of longer data."""
    raw = secret.encode(errors="replace")
    forms = {base64.b64encode(raw).decode()}
    # Base64 works on groups of three bytes, so there is a form for each offset in a group. A character holds six
    # bits, and only those characters count whose bits all come from the secret.
    for offset in range(3):
        encoded = base64.b64encode(bytes(offset) + raw).decode()
        start = math.ceil(offset * 8 / 6)
        end = (offset + len(raw)) * 8 // 6
        forms.add(encoded[start:end])
    url_safe = {form.replace("+", "-").replace("/", "_") for form in forms}
    return _long_enough(forms | url_safe)


def _long_enough(forms: set[str]) -> set[str]:
    return {form for form in forms if len(form) >= MIN_FORM_LENGTH}
