"""Command lines, which no shell runs: splitting one, and refusing what its writer expected a shell to act on."""

from __future__ import annotations

import itertools
import re
import shlex
import unicodedata
from collections.abc import Collection

from outlast.files import placeholders

TOKEN = re.compile(
    r"""
      (?P<placeholder> \$\{\{[\w-]+\}\} )
    | (?P<continuation> \\\n )
    | (?P<quoted> \\. | '[^']*' | "(?:[^"\\]|\\.)*" )
    | (?P<template> \{\{ (?!["']) [^{}\n]* \}\} )  # An action of a Go template, such as {{ json . }}.
    | .
    """,
    re.DOTALL | re.VERBOSE,
)
ESCAPE = re.compile(r"\\.", re.DOTALL)
UNKNOWN_TO_SHLEX = {"\\$": "$", "\\`": "`", "\\\n": ""}  # This is what a shell makes of these in double quotes.
MASK = "\0"  # This stands for a part that no shell would act on. A command line cannot have one of its own.
OPERATOR = re.compile(
    r"""
      (?<=\S)&(?=[\w.-]+=) | (?<=\w)[<>]=   # These are harmless, as in ?a=1&b=2 and python>=3.11.
    | (?P<operator> (?:(?<!\S)\d)?[|&;<>]+ | \$\( | ` )
    """,
    re.VERBOSE,
)
WHOLE_OPERATOR = re.compile(r"\|\|?|&&?|;|\d?>>?|<|2>&1")
VARIABLE = re.compile(r"\$(?:\{(?P<braced>[A-Za-z_]\w*)[^}]*\}|(?P<bare>[A-Za-z_]\w*))")
PATH_PATTERN = re.compile(r"(?<!\S)~/\S*\*")
SINGLE_BRACES = re.compile(rf"\{{({'|'.join(placeholders.BUILT_IN)})\}}")
# These look like a space, a quote and the dashes of an option.
PASTED = re.compile(r"[\xa0\u202f\u2018\u201c]|(?<!\S)[\u2013\u2014](?=\w)")
SECOND_COMMAND = re.compile(r"\S[ \t]*\n+[A-Za-z]")
SCRIPT_FLAG = re.compile(r"-[a-z]*c")
NO_SHELL = "no shell runs this command line"


def split(line: str) -> list[str]:
    """Split as a shell would, but leave each placeholder and each action of a Go template whole."""

    def for_shlex(token: re.Match[str]) -> str:
        if token["template"]:
            return shlex.quote(token[0])
        if token[0].startswith('"'):
            return ESCAPE.sub(lambda escape: UNKNOWN_TO_SHLEX.get(escape[0], escape[0]), token[0])
        return "" if token["continuation"] else token[0]

    try:
        return shlex.split(TOKEN.sub(for_shlex, _compact(line)))
    except ValueError as error:
        raise ValueError(f"cannot split this into arguments: {str(error).lower()}") from None


def check_line(line: str) -> None:
    """Raise ValueError if a part of the line would become a literal argument, and was hardly meant to."""
    words = split(line)
    placeholders.check_braces(line)
    tokens = list(TOKEN.finditer(_compact(line)))
    bare = "".join(_masked(token) for token in tokens)
    for found in OPERATOR.finditer(bare):
        if found["operator"]:
            raise ValueError(_about_operator(found["operator"]))
    if variable := VARIABLE.search(bare):
        raise ValueError(_about_variable(variable))
    for token in tokens:
        if token["template"]:
            placeholders.check_braces(token[0], any_name=True)
    if braces := SINGLE_BRACES.search(bare):
        raise ValueError(f"{braces[0]} is no placeholder; write {placeholders.written(braces[1])}, or quote it")
    if pasted := PASTED.search(bare):
        name = unicodedata.name(pasted[0]).lower()
        raise ValueError(f"this has the character '{name}', as text from a web page may; retype it, or quote it")
    if PATH_PATTERN.search(bare):
        raise ValueError(f"{NO_SHELL}, so `*` matches no file; write sh -c '...', or quote it to pass it on")
    if SECOND_COMMAND.search(bare):
        advice = "list several under a verb's `commands`, or end a line with \\ to go on in the next"
        raise ValueError(f"these lines would be one command; {advice}")
    double_quoted = [token[0] for token in tokens if token[0].startswith('"')]
    for word in _plain_words(words):
        if (variable := VARIABLE.search(word)) and any(_has_variable(part, variable[0]) for part in double_quoted):
            raise ValueError(_about_variable(variable))


def check_list(words: list[str]) -> None:
    """Like `check_line`, for arguments that are already apart. An operator among those is taken to be meant."""
    for word in words:
        placeholders.check_braces(word)
    for word in _plain_words(words):
        check_value(word)


def check_value(value: str) -> None:
    """Refuse a variable that is surely meant to be expanded. A value with a space in it may be a script."""
    placeholders.check_braces(value)
    if len(_compact(value).split()) == 1:
        check_variables(value, (*placeholders.BUILT_IN, "HOME", "PATH"))


def check_variables(text: str, names: Collection[str]) -> None:
    """Refuse `$name` and `${name}`, for each of these names."""
    for variable in VARIABLE.finditer(text):
        if _name_of(variable) in names:
            raise ValueError(f"{variable[0]} is not expanded; {_instead_of(variable)}")


def check_printed_line(line: str) -> None:
    """For a line that is the value of a placeholder. Only an operator that stands alone is surely one."""
    for word in "".join(_masked(token) for token in TOKEN.finditer(line)).split():
        if WHOLE_OPERATOR.fullmatch(word):
            raise ValueError(f"{NO_SHELL}, so its `{word}` would be an argument; put `sh -c` before the placeholder")


def _compact(text: str) -> str:
    return placeholders.PLACEHOLDER.sub(r"${{\1}}", text)


def _masked(token: re.Match[str]) -> str:
    return MASK if token.lastgroup else token[0]


def _plain_words(words: list[str]) -> list[str]:
    """The words that are no script for another program, which may have variables of its own."""
    return [
        word
        for before, word in itertools.pairwise(["", *words])
        if not SCRIPT_FLAG.fullmatch(before) and len(_compact(word).split()) == 1 and not _is_template(word)
    ]


def _is_template(word: str) -> bool:
    return "{{" in placeholders.PLACEHOLDER.sub("", word)


def _has_variable(quoted: str, variable: str) -> bool:
    return re.search(rf"(?<!\\){re.escape(variable)}", quoted) is not None


def _name_of(variable: re.Match[str]) -> str:
    return variable["braced"] or variable["bare"]


def _instead_of(variable: re.Match[str]) -> str:
    name = _name_of(variable)
    if name.lower() in placeholders.BUILT_IN:
        return f"write {placeholders.written(name.lower())}"
    if name == "PATH":
        return "list the programs under the profile's `helpers`"
    return f"write {placeholders.written(name)} for a placeholder, or sh -c '...' for a variable of the environment"


def _about_variable(variable: re.Match[str]) -> str:
    literal = "To pass it on as it is, put it in single quotes"
    return f"{NO_SHELL}, so {variable[0]} is not expanded; {_instead_of(variable)}. {literal}"


def _about_operator(operator: str) -> str:
    advice = "use a `shell` step, or in a verb `run: [sh, -c, '\"$0\" ...', '${{ tool }}']`"
    if operator in ("&&", ";"):
        advice = f"list the commands under a verb's `commands`, {advice}"
    return f"{NO_SHELL}, so `{operator}` would be an argument; {advice}. To pass it on as it is, quote it"
