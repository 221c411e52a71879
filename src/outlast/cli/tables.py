"""Columns of plain text, which stay easy to grep."""

from __future__ import annotations

from collections.abc import Sequence

from outlast.redact import inert, plain


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = [[" ".join(plain(cell).split()) or "-" for cell in row] for row in [heads, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(inert("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip()))
