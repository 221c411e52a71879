"""What the terminal shows: tables, coloured verdicts, and progress while pytest runs.

Text from a manifest or a tool is only ever given to rich as `Text`, so it is never read as markup.
"""

from __future__ import annotations

import contextlib
import io
import os
import sys
import textwrap
import time
from collections.abc import Callable, Sequence
from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.style import Style
from rich.table import Table
from rich.text import Text

from outlast.model.results import Result
from outlast.model.verdicts import GREEN
from outlast.redact import inert, plain
from outlast.reports import text

HEARTBEAT_S = 30.0
LONGEST_REASON = 200
VERDICT_WIDTH = len("known-failure")
UNLIMITED_WIDTH = 1_000_000
COLOURS = {"passed": "green", "failed": "red", "known-failure": "blue", "inconclusive": "yellow", "cancelled": "yellow"}

ReadRunning = Callable[[], list[Result]]


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out columns with no borders. A row is never wrapped or cut, so the table stays easy to grep."""
    grid = Table.grid(padding=(0, 2))
    for row in (heads, *rows):
        grid.add_row(*(Text(" ".join(plain(cell).split()) or "-") for cell in row))
    output = io.StringIO()
    Console(file=output, width=UNLIMITED_WIDTH, height=1, color_system=None).print(grid)
    return inert("\n".join(line.rstrip() for line in output.getvalue().splitlines()))


def coloured(verdict: str, stream: TextIO, width: int = 0) -> str:
    """Return the verdict, padded to `width`, and in its colour if `stream` is a terminal that wants colour."""
    word = verdict.ljust(width)
    if verdict in COLOURS and _is_terminal(stream) and not os.environ.get("NO_COLOR"):
        return Style(color=COLOURS[verdict], bold=True).render(word)
    return word


def describe_result(result: Result, stream: TextIO) -> str:
    """Return a line for a finished scenario, and the whole story below it if a line cannot tell what went wrong."""
    verdict = coloured(result.verdict, stream, VERDICT_WIDTH)
    headline = f"{result.name} ({result.duration_s:.1f}s)"
    if _needs_explaining(result):
        story = textwrap.indent(text.explain(result), "    ")
        return f"{verdict} {text.safe(headline)}\n" + "".join(f"{line.rstrip()}\n" for line in story.split("\n"))
    reason = result.summary.partition("\n")[0][:LONGEST_REASON]
    if reason and result.verdict != "passed":
        headline += f": {reason}"
    return "\n".join([f"{verdict} {text.safe(headline)}", *(f"    {line}" for line in text.note_lines(result))])


def _needs_explaining(result: Result) -> bool:
    if result.verdict in GREEN or not result.failure:
        return False
    return bool(result.phases) or "\n" in result.summary or len(result.summary) > LONGEST_REASON


def _describe_running(result: Result) -> str:
    phase = result.phases[-1].name if result.phases else "starting the host"
    elapsed_s = time.time() - result.start if result.start else 0
    return text.safe(f"{result.name} ({phase}, {elapsed_s:.0f}s)")


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def open_display(live: bool) -> Display:
    """Return a live display if one is wanted and a person is watching, or else one that prints plain lines."""
    # pytest redirects the standard streams, so the display needs a descriptor of its own.
    stream = os.fdopen(os.dup(sys.stdout.fileno()), "w", errors="replace", buffering=1)
    if live and _is_terminal(stream) and not os.environ.get("CI"):
        return _LiveDisplay(stream)
    return _PlainDisplay(stream)


class _LiveDisplay:
    """Redraws the running scenarios and a progress bar below the results so far."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._live = Live(
            console=Console(file=stream),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start()

    def show_progress(self, done: int, total: int, read_running: ReadRunning, remark: str) -> None:
        running = [Text(f"running  {_describe_running(result)}", no_wrap=True) for result in read_running()]
        bar = Table.grid(padding=(0, 1))
        bar.add_row(ProgressBar(total, done, width=30), Text(f"{done} of {total}{remark}"))
        self._live.update(Group(*running, bar), refresh=True)

    def show_result(self, result: Result) -> None:
        self.show_lines(describe_result(result, self._stream))

    def show_lines(self, lines: str) -> None:
        self._live.console.print(Text.from_ansi(lines), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()
        self._stream.close()


class _PlainDisplay:
    """Prints each result, and a heartbeat after a long silence so that CI does not take the run for hung."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._heartbeat_s = float(os.environ.get("OUTLAST_HEARTBEAT") or HEARTBEAT_S)
        self._last_printed = time.monotonic()

    def show_progress(self, done: int, total: int, read_running: ReadRunning, remark: str) -> None:
        if time.monotonic() - self._last_printed > self._heartbeat_s:
            running = "; ".join(_describe_running(result) for result in read_running())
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


Display = _LiveDisplay | _PlainDisplay
