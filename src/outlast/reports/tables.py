"""Tables for the terminal. A cell is given to rich as `Text`, so it is never read as markup."""

from __future__ import annotations

import io
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from outlast.redact import inert, plain

UNLIMITED_WIDTH = 1_000_000


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Lay out columns with no borders. A row is never wrapped or cut, so the table stays easy to grep."""
    grid = Table.grid(padding=(0, 2))
    for row in (heads, *rows):
        grid.add_row(*(Text(" ".join(plain(cell).split()) or "-") for cell in row))
    output = io.StringIO()
    Console(file=output, width=UNLIMITED_WIDTH, height=1, color_system=None).print(grid)
    return inert("\n".join(line.rstrip() for line in output.getvalue().splitlines()))
