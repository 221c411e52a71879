"""Progress on the terminal, read from the event logs while pytest runs: live on a TTY, plain lines anywhere else."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from outlast.model.results import Result
from outlast.model.verdicts import GREEN
from outlast.reports import reading, text
from outlast.runner.job import Job
from outlast.runtime import event_log

if TYPE_CHECKING:
    from rich.live import Live

POLL_S = 0.25
HEARTBEAT_S = 30.0
COLOURS = {"passed": "32", "failed": "31", "known-failure": "34", "inconclusive": "33", "cancelled": "33"}


def is_live(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


def coloured(verdict: str, stream: TextIO, width: int = 0) -> str:
    word = f"{verdict:<{width}}"
    use = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and verdict in COLOURS
    return f"\x1b[1;{COLOURS[verdict]}m{word}\x1b[0m" if use else word


class Progress:
    """`detail` is "explain" for a line for each scenario and the story of each red one, "lines", or "bar"."""

    def __init__(self, folder: Path, jobs: list[Job], host: str, detail: str, live: bool = True) -> None:
        self._folder, self._host, self._detail = folder, host, detail
        self._waiting = {job.folder: job for job in jobs}
        self._total = len(jobs)
        # pytest redirects the standard streams, so this keeps one of its own.
        self._stream = open(os.dup(sys.stdout.fileno()), "w", errors="replace", buffering=1)  # noqa: SIM115
        self._live: Live | None = None
        self._wants_live = live and is_live(self._stream)
        self._spoke = time.monotonic()
        self._heartbeat = float(os.environ.get("OUTLAST_HEARTBEAT") or HEARTBEAT_S)

    @contextlib.contextmanager
    def showing(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._follow, args=(stop,), daemon=True)
        with contextlib.ExitStack() as stack:
            if self._wants_live:
                from rich.console import Console
                from rich.live import Live

                options = {"auto_refresh": False, "transient": True, "redirect_stdout": False, "redirect_stderr": False}
                self._live = stack.enter_context(Live(console=Console(file=self._stream), **options))  # type: ignore[arg-type]
            thread.start()
            try:
                yield
            finally:
                stop.set()
                thread.join()
        self._live = None

    def finish(self, results: list[Result]) -> None:
        """Show what has not been shown: the last to end, and those that never did."""
        for result in results:
            if self._waiting.pop(result.folder, None) and (result.start or self._detail != "bar"):
                self._show(result)
        with contextlib.suppress(OSError):
            self._stream.close()

    def _follow(self, stop: threading.Event) -> None:
        while not stop.wait(POLL_S):
            with contextlib.suppress(OSError):
                self._look()

    def _look(self) -> None:
        running = []
        for name in sorted(f"scenarios/{name}" for name in os.listdir(self._folder / "scenarios")):
            if name in self._waiting:
                if event_log.has_ended(self._folder / name):
                    self._show(reading.result_of(self._waiting.pop(name), self._folder, self._host))
                else:
                    running.append(name)
        if self._live:
            self._draw(self._live, [self._doing(name) for name in running])
        elif time.monotonic() - self._spoke > self._heartbeat:
            doing = "; ".join(map(self._doing, running)) or "starting"
            self._say(f"... {self._total - len(self._waiting)} of {self._total} done; running: {doing}")

    def _doing(self, name: str) -> str:
        result = reading.result_of(self._waiting[name], self._folder, self._host, interrupted=True)
        phase = result.phases[-1].name if result.phases else "starting the host"
        return text.safe(f"{result.name} ({phase}, {time.time() - (result.start or time.time()):.0f}s)")

    def _draw(self, live: Live, running: list[str]) -> None:
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        done, row = self._total - len(self._waiting), Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(self._total, done, width=30), Text(f"{done} of {self._total}"))
        live.update(Group(*(Text(f"running  {line}", no_wrap=True) for line in running), row), refresh=True)

    def _show(self, result: Result) -> None:
        if self._detail == "bar":
            return
        why = result.summary.partition("\n")[0][:200] if result.verdict != "passed" else ""
        has_story = result.failure and (result.phases or "\n" in result.summary or len(result.summary) > 200)
        explained = self._detail == "explain" and has_story and result.verdict not in GREEN
        line = f"{result.name} ({result.duration_s:.1f}s)" + (f": {why}" if why and not explained else "")
        self._say(f"{coloured(result.verdict, self._stream, 13)} {text.safe(line)}")
        if explained:
            self._say("\n".join(f"    {line}".rstrip() for line in text.explain(result).split("\n")) + "\n")

    def _say(self, lines: str) -> None:
        self._spoke = time.monotonic()
        if self._live:
            from rich.text import Text

            self._live.console.print(Text.from_ansi(lines), soft_wrap=True)
        else:
            with contextlib.suppress(BrokenPipeError):
                print(lines, file=self._stream)
