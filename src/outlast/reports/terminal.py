"""What the terminal shows: coloured verdicts, and progress in plain lines."""

from __future__ import annotations

import contextlib
import os
import textwrap
import time
from collections.abc import Callable
from typing import TextIO

from outlast.model.results import Result
from outlast.model.verdicts import GREEN
from outlast.reports import text

HEARTBEAT_S = 30.0
LONGEST_REASON = 200
VERDICT_WIDTH = len("known-failure")
COLOURS = {"passed": "green", "failed": "red", "known-failure": "blue", "inconclusive": "yellow", "cancelled": "yellow"}

ReadRunning = Callable[[], list[Result]]


def coloured(verdict: str, stream: TextIO, width: int = 0) -> str:
    """Return the verdict, padded to `width`, and in its colour if `stream` is a terminal that wants colour."""
    word = verdict.ljust(width)
    if verdict in COLOURS and is_terminal(stream) and not os.environ.get("NO_COLOR"):
        from rich.style import Style  # A run whose output is no terminal need not wait for rich.

        return Style(color=COLOURS[verdict], bold=True).render(word)
    return word


def describe_result(result: Result, stream: TextIO) -> str:
    """Return a line for a finished scenario, and the whole scenario below it if a line cannot tell what went wrong."""
    verdict = coloured(result.verdict, stream, VERDICT_WIDTH)
    headline = f"{result.name} ({result.duration_s:.1f}s)"
    if _needs_explaining(result):
        details = textwrap.indent(text.explain(result), "    ")
        return f"{verdict} {text.safe(headline)}\n" + "".join(f"{line.rstrip()}\n" for line in details.split("\n"))
    reason = result.summary.partition("\n")[0][:LONGEST_REASON]
    if reason and result.verdict != "passed":
        headline += f": {reason}"
    return "\n".join([f"{verdict} {text.safe(headline)}", *(f"    {line}" for line in text.note_lines(result))])


def _needs_explaining(result: Result) -> bool:
    if result.verdict in GREEN or not result.failure:
        return False
    return bool(result.phases) or "\n" in result.summary or len(result.summary) > LONGEST_REASON


def describe_running(result: Result) -> str:
    phase = result.phases[-1].name if result.phases else "starting the host"
    elapsed_s = time.time() - result.start if result.start else 0
    return text.safe(f"{result.name} ({phase}, {elapsed_s:.0f}s)")


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class PlainDisplay:
    """Prints each result, and a heartbeat after a long silence so that CI does not take the run for hung."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._heartbeat_s = float(os.environ.get("OUTLAST_HEARTBEAT") or HEARTBEAT_S)
        self._last_printed = time.monotonic()

    def show_progress(self, done: int, total: int, read_running: ReadRunning, remark: str) -> None:
        if time.monotonic() - self._last_printed > self._heartbeat_s:
            running = "; ".join(describe_running(result) for result in read_running())
            self.show_lines(f"... {done} of {total} done{remark}; running: {running or 'starting'}")

    def show_result(self, result: Result) -> None:
        self.show_lines(describe_result(result, self._stream))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._stream.close()

    def show_lines(self, lines: str) -> None:
        self._last_printed = time.monotonic()
        # The run goes on, and writes its reports, even if whoever was reading has gone.
        with contextlib.suppress(BrokenPipeError):
            print(lines, file=self._stream)
