"""The command line.

`arguments` defines every flag. Each command has a module of its name, whose `main` turns the arguments into settings,
calls one function and prints its outcome. This module turns errors and signals into exit codes.
"""

from __future__ import annotations

import io
import os
import sys

from outlast import importing, interrupts
from outlast.cli.arguments import parser
from outlast.errors import Inconclusive, Invalid

INVALID = 2
COULD_NOT_TELL = 3
INTERRUPTED = 130


def main(argv: list[str] | None = None) -> int:
    with interrupts.handled():
        exit_code = _execute(argv)
        # Ctrl-C reaches other processes too, and their end can surface here as an error, such as a broken pipe.
        return INTERRUPTED if interrupts.received() else exit_code


def _execute(argv: list[str] | None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title may have characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = parser().parse_args(argv)
        # Only the command that is run gets imported, so `--help` and `validate` do not wait for pytest or Docker.
        exit_code: int = importing.without_collector(f"outlast.cli.{arguments.command}").main(arguments)
        sys.stdout.flush()
        return exit_code
    except KeyboardInterrupt:
        _print_error("outlast: interrupted")
        return INTERRUPTED
    except Invalid as error:
        _print_error(str(error))
        return INVALID
    except BrokenPipeError:
        # Python flushes stdout again when it exits, which would print a second error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_TELL
    except (Inconclusive, OSError) as error:
        _print_error(f"outlast: {error}")
        return COULD_NOT_TELL
    except Exception as error:
        # Left to itself Python would exit 1, which means that something failed.
        if os.environ.get("OUTLAST_DEBUG"):
            raise
        _print_error(f"outlast: internal error: {error!r}; set OUTLAST_DEBUG=1 to see where")
        return COULD_NOT_TELL


def _print_error(message: str) -> None:
    from outlast.redact import inert, plain  # It compiles many patterns, which `--help` should not wait for.

    print(inert(plain(message)), file=sys.stderr)
