"""Following the quotes of a shell script, far enough to know how a variable must be written at each point."""

from __future__ import annotations

import enum
import re
from typing import NamedTuple

TOKEN = re.compile(
    r"""
      <<<                                     # A here-string, which bash has.
    | <<-?[ \t]*(?P<end_word>[^\s;&|<>()]+)    # The start of a here-document.
    | \\.                                     # An escaped character.
    | \$\(\(                                  # The start of arithmetic.
    | \$\(                                    # The start of a command substitution.
    | .
    """,
    re.DOTALL | re.VERBOSE,
)


class State(enum.Enum):
    """The kind of text that the script is in."""

    CODE = enum.auto()
    PARENTHESES = enum.auto()  # This is code too, inside `(...)` or `$(...)`.
    BACKTICKS = enum.auto()  # So is this.
    ARITHMETIC = enum.auto()  # There is one of these for each parenthesis that is open inside `$((...))`.
    SINGLE_QUOTES = enum.auto()
    DOUBLE_QUOTES = enum.auto()
    COMMENT = enum.auto()
    HERE_DOCUMENT = enum.auto()


# The tokens that open a new state when they appear in code.
OPENERS = {
    "'": State.SINGLE_QUOTES,
    '"': State.DOUBLE_QUOTES,
    "(": State.PARENTHESES,
}
# These open a new state in code, in double quotes and in a here-document alike.
SUBSTITUTIONS = {
    "$(": [State.PARENTHESES],
    "$((": [State.ARITHMETIC, State.ARITHMETIC],
    "`": [State.BACKTICKS],
}
BEFORE_A_WORD = " \t\n;&|()"


class HereDocument(NamedTuple):
    end_word: str
    quoted: bool  # If the end word is quoted, the shell expands no variable in the document.


class QuoteTracker:
    """Reads a script token by token, from left to right."""

    def __init__(self, script: str) -> None:
        self._script = script
        self._states = [State.CODE]  # The last is the innermost.
        self._here_documents: list[HereDocument] = []  # These have been announced with `<<`, and have not yet ended.

    def reference(self, variable: str, value: str) -> str:
        """What to write at this point, so that the shell puts in the variable's value whole and as plain data."""
        expansion = "${" + variable + "}"
        match self._states[-1]:
            case State.DOUBLE_QUOTES:
                return expansion
            case State.SINGLE_QUOTES:
                # Close the single quotes, and open them again afterwards.
                return f"'\"{expansion}\"'"
            case State.HERE_DOCUMENT:
                if self._here_documents[0].quoted:
                    raise ValueError("a placeholder cannot be filled in a here-document whose end word is quoted")
                return expansion
            case State.ARITHMETIC:
                # The shell evaluates whatever it finds here, and quotes do not prevent that.
                if not re.fullmatch(r"-?[0-9]+", value):
                    raise ValueError("inside $((...)), a placeholder's value must be a whole number")
                return expansion
            case State.CODE | State.PARENTHESES | State.BACKTICKS | State.COMMENT:
                return f'"{expansion}"'

    def read_token(self, position: int) -> str:
        """Take in the token that starts at `position`, and return it."""
        token = TOKEN.match(self._script, position)
        assert token, "the position is past the end of the script"
        match self._states[-1]:
            case State.CODE | State.PARENTHESES | State.BACKTICKS:
                return self._in_code(token)
            case State.ARITHMETIC:
                return self._in_arithmetic(token)
            case State.SINGLE_QUOTES:
                return self._in_single_quotes(token)
            case State.DOUBLE_QUOTES:
                return self._in_double_quotes(token)
            case State.COMMENT:
                return self._in_comment(token)
            case State.HERE_DOCUMENT:
                return self._in_here_document(token)

    def _in_code(self, token: re.Match[str]) -> str:
        text = token[0]
        if text == "\n":
            self._enter_next_here_document()
        elif (text == ")" and self._states[-1] is State.PARENTHESES) or (
            text == "`" and self._states[-1] is State.BACKTICKS
        ):
            self._states.pop()
        elif text in OPENERS:
            self._states.append(OPENERS[text])
        elif text in SUBSTITUTIONS:
            self._states += SUBSTITUTIONS[text]
        elif text == "#" and (token.start() == 0 or self._script[token.start() - 1] in BEFORE_A_WORD):
            self._states.append(State.COMMENT)  # Inside a word, as in `$#`, it starts no comment.
        elif end_word := token["end_word"]:
            unquoted = re.sub(r"""['"\\]""", "", end_word)
            self._here_documents.append(HereDocument(unquoted, quoted=unquoted != end_word))
        return text

    def _in_arithmetic(self, token: re.Match[str]) -> str:
        text = token[0]
        if text.startswith("<<"):
            return "<<"  # Here it shifts bits.
        if text == "(":
            self._states.append(State.ARITHMETIC)
        elif text == ")":
            self._states.pop()
        elif text in SUBSTITUTIONS:
            self._states += SUBSTITUTIONS[text]
        return text

    def _in_single_quotes(self, token: re.Match[str]) -> str:
        # Nothing is special here, not even a backslash, so read one character at a time.
        character = token[0][0]
        if character == "'":
            self._states.pop()
        return character

    def _in_double_quotes(self, token: re.Match[str]) -> str:
        text = token[0]
        if text == '"':
            self._states.pop()
        elif text in SUBSTITUTIONS:
            self._states += SUBSTITUTIONS[text]
        elif token["end_word"]:
            # No here-document starts here, and what looks like its end word may hold the closing quote.
            return "<<"
        return text

    def _in_comment(self, token: re.Match[str]) -> str:
        # Nothing is special here, not even a backslash, so read one character at a time.
        character = token[0][0]
        if character == "\n":
            self._states.pop()
            self._enter_next_here_document()
        return character

    def _in_here_document(self, token: re.Match[str]) -> str:
        if token["end_word"]:
            return "<<"  # No other here-document starts inside this one.
        if token[0] in SUBSTITUTIONS and not self._here_documents[0].quoted:
            self._states += SUBSTITUTIONS[token[0]]
        elif token[0] == "\n":
            line_start = self._script.rfind("\n", 0, token.start()) + 1
            line = self._script[line_start : token.start()]
            if line.strip() == self._here_documents[0].end_word:
                self._here_documents.pop(0)
                self._states.pop()
                self._enter_next_here_document()
        return token[0]

    def _enter_next_here_document(self) -> None:
        """A here-document begins on the line after its `<<`, or after the end of the one before it."""
        if self._here_documents and State.HERE_DOCUMENT not in self._states:
            self._states.append(State.HERE_DOCUMENT)
