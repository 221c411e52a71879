"""The base of every model, and the kinds of value that options have."""

from __future__ import annotations

import glob
import json
import re
import signal
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic_core import PydanticCustomError

from outlast.errors import unknown
from outlast.files import placeholders

T = TypeVar("T")
TIME_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
SIZE_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
SCALAR = {"type": ["string", "number", "boolean"]}


class Model(BaseModel):
    """Refuses unknown keys. A value that is not a mapping stands for the key that `main` names."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=lambda name: name.removesuffix("_").replace("_", "-"),
        use_attribute_docstrings=False,
        coerce_numbers_to_str=True,
        defer_build=True,
    )
    main: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        if not isinstance(data, dict):
            if data is not None and cls.main is None:
                raise ValueError(f"expected a mapping with some of these keys: {', '.join(cls.keys())}")
            return {} if data is None else {cls.main: data}
        keys = cls.keys()
        for key, value in data.items():
            if key not in keys:
                raise at(key, unknown("key", key, keys))
            if value is None:
                raise at(key, f"'{key}' has no value")
        return data

    @classmethod
    def keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    def given(self, *names: str) -> list[str]:
        """Which of these fields were written."""
        return [name for name in names if name in self.model_fields_set]


def at(key: str, message: str) -> PydanticCustomError:
    """An error that points at one key of the model being checked."""
    return PydanticCustomError("at_key", "{message}", {"key": key, "message": message})


def seconds(value: Any) -> float:
    if isinstance(value, int | float):
        amount = float(value)
    elif found := re.fullmatch(r"(\d+(?:\.\d+)?) ?(ms|s|m|h)?", str(value), re.ASCII):
        amount = float(found[1]) * TIME_UNITS[found[2] or "s"]
    else:
        raise ValueError(f"'{value}' is not a duration such as 500ms, 30s, 5m or 1h")
    if not 0 < amount <= 86400:
        raise ValueError("a duration is more than zero and at most 24h")
    return amount


def _bytes(value: Any) -> int:
    if found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", str(value).lower(), re.ASCII):
        return int(float(found[1]) * SIZE_UNITS[found[2]])
    raise ValueError(f"'{value}' is not a size such as 512k, 64m or 2g")


def _text(value: Any) -> str:
    if isinstance(value, int | float):
        return str(value)
    if not isinstance(value, str):
        raise ValueError("expected text; quote it if it has a colon or brackets")
    if "\0" in value:
        raise ValueError("a NUL character cannot be passed to a program")
    return value


def _with_home(value: Any) -> str:
    template, values = placeholders.source(_text(value))
    return placeholders.render(placeholders.with_home(template), values)


def arguments(value: Any) -> list[str]:
    if isinstance(value, list):
        return [_with_home(word) for word in value]
    template, values = placeholders.source(_text(value))
    try:
        words = placeholders.split(template)
    except ValueError as error:
        raise ValueError(f"cannot split this into arguments: {str(error).lower()}") from None
    return [placeholders.render(placeholders.with_home(word), values) for word in words]


def _pattern(value: Any) -> str:
    pattern = placeholders.render(*placeholders.source(_text(value)), quote=re.escape)
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a valid regular expression: {error}") from None
    return pattern


def _failable(pattern: str) -> str:
    if re.match(pattern, "") and re.compile(pattern).match("\0\0", 1):
        raise ValueError(f"/{pattern}/ is found in any text, so this check cannot fail")
    return pattern


def _one_path(value: Any) -> str:
    """What a shell would expand is refused. Taken as typed it would name nothing, and nothing is always `absent`."""
    template = placeholders.PLACEHOLDER.sub("x", placeholders.source(_text(value))[0])
    if re.search(r"[*?]", template):
        raise ValueError("this is one path, so `*` and `?` match nothing; name a file or its folder")
    if found := re.search(r"\$\{?\w+\}?|^~[^/]+", template):
        raise ValueError(f"{found[0]} is not expanded in a path; write ~/ for the tool's HOME, or use a placeholder")
    return _text(value)


def _glob(value: Any) -> str:
    return placeholders.render(*placeholders.source(_text(value)), quote=glob.escape)


def in_query(value: str) -> str:
    """A value as it is written between double quotes in JMESPath."""
    return json.dumps(value)[1:-1].replace("'", "\\'")


def _query(value: Any) -> str:
    import jmespath

    query = placeholders.render(*placeholders.source(_text(value)), quote=in_query)
    try:
        jmespath.compile(placeholders.PLACEHOLDER.sub("x", query))
    except jmespath.exceptions.JMESPathError:
        raise ValueError(f"'{query}' is not valid JMESPath; a key with a dash needs double quotes") from None
    return query


def _mode(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"(0o)?[0-7]{3,4}", value):
        raise ValueError(f"'{value}' is not a file mode such as 0600")
    return f"{int(value, 8):04o}"


def signal_name(value: Any) -> str:
    name, names = str(value).upper().removeprefix("SIG"), [known.name[3:] for known in signal.Signals]
    if name not in names:
        raise ValueError(unknown("signal", value, names))
    return name


def _variable(value: Any) -> str:
    if not re.fullmatch(r"[^=\0\s]+", str(value)):
        raise ValueError(f"'{value}' is not the name of an environment variable")
    return str(value)


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


Duration = Annotated[float, BeforeValidator(seconds), WithJsonSchema({"type": ["string", "number"]})]
Size = Annotated[int, BeforeValidator(_bytes), WithJsonSchema({"type": ["string", "integer"]})]
Arguments = Annotated[
    list[str], BeforeValidator(arguments), WithJsonSchema({"anyOf": [SCALAR, {"type": "array", "items": SCALAR}]})
]
Variable = Annotated[str, BeforeValidator(_variable)]
Environment = dict[Variable, Annotated[str, BeforeValidator(_with_home)] | None]
Pattern = Annotated[str, BeforeValidator(_pattern)]
Wanted = Annotated[Pattern, AfterValidator(_failable)]
Glob = Annotated[str, BeforeValidator(_glob)]
Query = Annotated[str, BeforeValidator(_query)]
Mode = Annotated[str, BeforeValidator(_mode)]
Signal = Annotated[str, BeforeValidator(signal_name)]
Word = Annotated[str, Field(min_length=1)]
HostPath = Annotated[Word, BeforeValidator(_one_path)]
Many = Annotated[list[T], BeforeValidator(_listed), Field(json_schema_extra={"one-or-many": True})]
