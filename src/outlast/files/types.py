"""The base of every model, and the kinds of value that options have."""

from __future__ import annotations

import glob
import json
import re
import signal
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic_core import PydanticCustomError

from outlast.errors import unknown
from outlast.files import command_lines, lists, placeholders

T = TypeVar("T")

SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
BYTES_PER_UNIT = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
MAX_SECONDS = 24 * 3600
MOST_DAYS = 3650

AT_KEY = "at_key"
ONE_OR_MANY = "one-or-many"  # In a JSON schema, this marks a list that may be written as its only item.
SCALAR = {"type": ["string", "number", "boolean"]}


def key_name(name: str) -> str:
    """The field `fails_at` is written `fails-at`, and `in_`, whose name is a Python keyword, is written `in`."""
    return name.removesuffix("_").replace("_", "-")


class Model(BaseModel):
    """Refuses unknown keys. A value that is not a mapping stands for the key that `main` names."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        alias_generator=key_name,
        coerce_numbers_to_str=True,
        defer_build=True,  # A run uses few of the models, and building all of them would slow its start.
    )
    main: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        if data is None:
            return {}
        if not isinstance(data, dict):
            if cls.main is None:
                raise ValueError(f"expected a mapping with some of these keys: {', '.join(cls.keys())}")
            return {cls.main: data}
        keys = cls.keys()
        for key, value in data.items():
            if key not in keys:
                raise at(key, unknown("key", key, keys))
            if value is None:
                raise at(key, f"'{key}' has no value")
        return data

    @classmethod
    def keys(cls) -> list[str]:
        """The fields, as they are written in a file."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    def given(self, *names: str) -> list[str]:
        """Those of these fields that were written, and not left to their defaults."""
        return [name for name in names if name in self.model_fields_set]


def at(key: str, message: str) -> PydanticCustomError:
    """An error that points at one key of the model being checked."""
    return PydanticCustomError(AT_KEY, "{message}", {"key": key, "message": message})


# Text and lists.


def _text(value: Any) -> str:
    if isinstance(value, int | float):
        return str(value)
    if not isinstance(value, str):
        raise ValueError("expected text; quote it if it has a colon or brackets")
    if "\0" in value:
        raise ValueError("a NUL character cannot be passed to a program")
    return value


def _word(value: Any) -> Any:
    """A name or a label with a misspelt placeholder would match nothing, and nothing is always `absent`."""
    if isinstance(value, str):
        written = placeholders.source(value).template
        placeholders.check_braces(written, any_name=True)
        command_lines.check_variables(written, placeholders.BUILT_IN)
    return value


Text = Annotated[str, Field(min_length=1)]
Word = Annotated[Text, BeforeValidator(_word)]
LabelValue = Annotated[str, BeforeValidator(_word)]

# Each of these is a list that may be written as its only item. They differ in what they make of a comma.
_MAY_BE_ONE = Field(json_schema_extra={ONE_OR_MANY: True})
Many = Annotated[list[T], BeforeValidator(lists.of_values), _MAY_BE_ONE]
Names = Annotated[list[T], BeforeValidator(lists.of_names), _MAY_BE_ONE]
Texts = Annotated[list[T], BeforeValidator(lists.of_texts), _MAY_BE_ONE]
UnwantedTexts = Annotated[list[T], BeforeValidator(lists.of_unwanted_texts), _MAY_BE_ONE]
UnwantedPatterns = Annotated[list[T], BeforeValidator(lists.of_unwanted_patterns), _MAY_BE_ONE]


# Amounts, modes and signals.


def seconds(value: Any) -> float:
    """Read a duration such as `500ms` or `5m`. A bare number means seconds."""
    if isinstance(value, int | float):
        amount = float(value)
    elif match := re.fullmatch(r"(?P<number>\d+(?:\.\d+)?) ?(?P<unit>ms|s|m|h)?", str(value), re.ASCII):
        amount = float(match["number"]) * SECONDS_PER_UNIT[match["unit"] or "s"]
    else:
        raise ValueError(f"'{value}' is not a duration such as 500ms, 30s, 5m or 1h")
    if not 0 < amount <= MAX_SECONDS:
        raise ValueError("a duration is more than zero and at most 24h")
    return amount


def _long_seconds(value: Any) -> float:
    match = re.fullmatch(r"(?P<number>\d+(?:\.\d+)?) ?(?P<unit>[smhd])", str(value), re.ASCII)
    if not match:
        raise ValueError(f"'{value}' is not a length of time such as 30m, 8h or 2d")
    amount = float(match["number"]) * {**SECONDS_PER_UNIT, "d": MAX_SECONDS}[match["unit"]]
    if not 1 <= amount <= MOST_DAYS * MAX_SECONDS:
        raise ValueError(f"a length of time is at least 1s and at most {MOST_DAYS}d")
    return amount


def _shift(value: Any) -> float:
    if not str(value).startswith(("+", "-")):
        raise ValueError(f"'{value}' is not a move of the clock such as +2d or -1h")
    return _long_seconds(str(value)[1:]) * (-1 if str(value).startswith("-") else 1)


def _size_in_bytes(value: Any) -> int:
    match = re.fullmatch(r"(?P<number>\d+(?:\.\d+)?) ?(?P<unit>[kmgt]?)(?:i?b)?", str(value).lower(), re.ASCII)
    if not match:
        raise ValueError(f"'{value}' is not a size such as 512k, 64m or 2g")
    return int(float(match["number"]) * BYTES_PER_UNIT[match["unit"]])


def _file_mode(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"(0o)?[0-7]{3,4}", value):
        raise ValueError(f"'{value}' is not a file mode such as 0600")
    return f"{int(value, 8):04o}"


def signal_name(value: Any) -> str:
    """Read `term` or `SIGTERM` as `TERM`."""
    name = str(value).upper().removeprefix("SIG")
    valid_names = [member.name.removeprefix("SIG") for member in signal.Signals]
    if name not in valid_names:
        raise ValueError(unknown("signal", value, valid_names))
    return name


Duration = Annotated[float, BeforeValidator(seconds), WithJsonSchema({"type": ["string", "number"]})]
LongDuration = Annotated[float, BeforeValidator(_long_seconds), WithJsonSchema({"type": "string"})]
Shift = Annotated[float, BeforeValidator(_shift), WithJsonSchema({"type": "string"})]
Size = Annotated[int, BeforeValidator(_size_in_bytes), WithJsonSchema({"type": ["string", "integer"]})]
Mode = Annotated[str, BeforeValidator(_file_mode)]
Signal = Annotated[str, BeforeValidator(signal_name)]


# Arguments, the environment and paths. These work on the text as written, so a `~` or a space in a value stays data.


def _expand_home(value: Any) -> str:
    template, values = placeholders.source(_text(value))
    return placeholders.render(placeholders.with_home(template), values)


def arguments(value: Any) -> list[str]:
    """Read a list of arguments, or a command line that is split as a shell would split it."""
    if isinstance(value, list):
        return [_expand_home(argument) for argument in value]
    template, values = placeholders.source(_text(value))
    return [placeholders.render(placeholders.with_home(word), values) for word in command_lines.split(template)]


def checked_arguments(value: Any) -> list[str]:
    """Like `arguments`, for a command that no shell will run. It refuses what only a shell would act on."""
    if isinstance(value, list):
        command_lines.check_list([placeholders.source(_text(argument)).template for argument in value])
    else:
        command_lines.check_line(placeholders.source(_text(value)).template)
    return arguments(value)


def _variable_value(value: Any) -> str:
    command_lines.check_value(placeholders.source(_text(value)).template)
    return _expand_home(value)


def _variable_name(value: Any) -> str:
    if not re.fullmatch(r"[^=,\0\s]+", str(value)):
        raise ValueError(f"'{value}' is not the name of an environment variable")
    return str(value)


def _single_path(value: Any) -> str:
    """Refuse what a shell would expand. Taken as typed it would name nothing, and nothing is always `absent`."""
    path = _text(value)
    without_placeholders = placeholders.PLACEHOLDER.sub("x", placeholders.source(path).template)
    placeholders.check_braces(without_placeholders, any_name=True)
    if re.search(r"[\s;:]~/|[\s;]/", without_placeholders):
        raise ValueError(f"'{path}' would be one path; where a key takes several, write them as [a, b]")
    if "*" in without_placeholders or "?" in without_placeholders:
        raise ValueError("this is one path, so `*` and `?` match nothing; name a file or its folder")
    # This finds $NAME, ${NAME} and ~user.
    if match := re.search(r"\$\{?\w+\}?|^~[^/]+", without_placeholders):
        raise ValueError(f"{match[0]} is not expanded in a path; write ~/ for the tool's HOME, or use a placeholder")
    return path


Arguments = Annotated[
    list[str],
    BeforeValidator(checked_arguments),
    WithJsonSchema({"anyOf": [SCALAR, {"type": "array", "items": SCALAR}]}),
]
Variable = Annotated[str, BeforeValidator(_variable_name)]
Environment = dict[Variable, Annotated[str, BeforeValidator(_variable_value)] | None]
HostPath = Annotated[Text, BeforeValidator(_single_path)]


# Patterns and queries. A placeholder's value is quoted, so that it matches only itself.


def _with_quoted_values(value: Any, quote: Callable[[str], str]) -> str:
    template, values = placeholders.source(_text(value))
    placeholders.check_braces(template)
    return placeholders.render(template, values, quote)


def checked_pattern(value: Any) -> str:
    pattern = _with_quoted_values(value, re.escape)
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a valid regular expression: {error}") from None
    return pattern


def _check_can_fail(pattern: str) -> str:
    compiled = re.compile(pattern)
    # A pattern such as `^$` matches empty text too, but not the middle of other text.
    if compiled.match("") and compiled.match("\0\0", pos=1):
        raise ValueError(f"/{pattern}/ is found in any text, so this check cannot fail")
    return pattern


def _glob(value: Any) -> str:
    return _with_quoted_values(_word(value), glob.escape)


def in_query(value: str) -> str:
    """A value as it is written between double quotes in JMESPath."""
    return json.dumps(value)[1:-1].replace("'", "\\'")


def checked_query(value: Any) -> str:
    import jmespath  # It is imported here so that a command that meets no query starts sooner.

    query = _with_quoted_values(_word(value), in_query)
    try:
        # A profile's query still has its placeholders when it is checked.
        jmespath.compile(placeholders.PLACEHOLDER.sub("x", query))
    except jmespath.exceptions.JMESPathError:
        raise ValueError(f"'{query}' is not valid JMESPath; a key with a dash needs double quotes") from None
    return query


Pattern = Annotated[str, BeforeValidator(checked_pattern)]
Wanted = Annotated[Pattern, AfterValidator(_check_can_fail)]  # This is a pattern that a check demands to find.
Glob = Annotated[str, BeforeValidator(_glob)]
Query = Annotated[str, BeforeValidator(checked_query)]
