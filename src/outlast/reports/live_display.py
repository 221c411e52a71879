"""Progress that is redrawn on a terminal. All text is given to rich as `Text`, so it is never read as markup."""

from __future__ import annotations

from typing import TextIO

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from outlast.model.results import Result
from outlast.reports.terminal import ReadRunning, describe_result, describe_running


class LiveDisplay:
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
        running = [Text(f"running  {describe_running(result)}", no_wrap=True) for result in read_running()]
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
