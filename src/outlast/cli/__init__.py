"""The command line. Only the module of the command that is run gets imported, so `--help` stays quick."""

from __future__ import annotations

import importlib
import io
import os
import sys

from outlast.cli.arguments import parser
from outlast.errors import Inconclusive, Invalid

INVALID, COULD_NOT_TELL, INTERRUPTED = 2, 3, 130


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title may not fit the terminal's encoding
    arguments = parser().parse_args(argv)
    try:
        code: int = importlib.import_module(f"outlast.cli.{arguments.command}").main(arguments)
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        return _complain("interrupted", INTERRUPTED)
    except Invalid as error:
        return _complain(str(error), INVALID, prefix="")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_TELL
    except (Inconclusive, OSError) as error:
        return _complain(str(error), COULD_NOT_TELL)
    except Exception as error:  # left to Python, it would exit 1, which says that an invariant failed
        if os.environ.get("OUTLAST_DEBUG"):
            raise
        return _complain(f"internal error: {error!r}; set OUTLAST_DEBUG=1 to see where", COULD_NOT_TELL)


def _complain(message: str, code: int, prefix: str = "outlast: ") -> int:
    from outlast.redact import inert, plain

    print(inert(plain(prefix + message)), file=sys.stderr)
    return code
