"""The listener that shows a command's progress on the terminal."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

from outlast.model.results import Result
from outlast.reports import terminal, text
from outlast.run.listener import Listener, Progress
from outlast.wording import counted

if TYPE_CHECKING:  # rich is slow to import, and only a terminal has a use for it.
    from outlast.reports.live_display import LiveDisplay


class TerminalListener(Listener):
    def __init__(self, show_results: bool = False, live: bool = True) -> None:
        """With `show_results`, each scenario's verdict is printed. Without `live`, the screen is never redrawn."""
        self._show_results = show_results
        self._live = live
        self._display: LiveDisplay | terminal.PlainDisplay | None = None

    def warning(self, message: str) -> None:
        print(text.safe(f"outlast: {message}"), file=sys.stderr)

    def host_chosen(self, description: str, by_auto: bool) -> None:
        self._say(f"host: {description} (chosen by auto)" if by_auto else f"host: {description}")

    def session_started(self) -> None:
        # pytest redirects the standard streams, so the display needs a descriptor of its own.
        stream = os.fdopen(os.dup(sys.stdout.fileno()), "w", errors="replace", buffering=1)
        if self._live and terminal.is_terminal(stream) and not os.environ.get("CI"):
            from outlast.reports.live_display import LiveDisplay

            self._display = LiveDisplay(stream)
        else:
            self._display = terminal.PlainDisplay(stream)

    def progressed(self, progress: Progress) -> None:
        if self._display:
            self._display.show_progress(progress.done, progress.total, progress.read_running, progress.remark)

    def session_ended(self) -> None:
        if self._display:
            self._display.close()
            self._display = None

    def scenario_ended(self, result: Result) -> None:
        if not self._show_results:
            return
        if self._display:
            self._display.show_result(result)
        else:
            print(terminal.describe_result(result, sys.stdout), flush=True)

    def retrying(self, count: int) -> None:
        print(f"retrying {count} inconclusive", flush=True)

    def recorded(self, verb: str, points: int) -> None:
        self._say(f"recorded `{verb}`: {counted(points, 'point')}")

    def planned(self, scenarios: int, seconds_left: float) -> None:
        time_left = counted(round(seconds_left), "second")
        if seconds_left >= 90:
            time_left = counted(round(seconds_left / 60), "minute")
        self._say(f"planned {counted(scenarios, 'scenario')}, which will take about {time_left} more")

    def found(self, sentence: str) -> None:
        self._say(f"found: {sentence}")

    def explained(self, finding: str, cause: str) -> None:
        self._say(f"cause of {finding}: {cause}")

    def bisected(self, commit: str, mark: str, why: str) -> None:
        self._say(f"{commit} {mark}: {why}")

    def drafting(self, activity: str) -> None:
        print(activity, flush=True)

    def _say(self, line: str) -> None:
        if self._display:
            self._display.show_lines(text.safe(line))
        else:
            print(text.safe(line), flush=True)
