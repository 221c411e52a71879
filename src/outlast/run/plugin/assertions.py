"""Seeing whether a Python scenario has really reached one of its `assert` statements."""

from __future__ import annotations

import ast
import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any


@contextlib.contextmanager
def watching(file: Path, on_reached: Callable[[], None]) -> Iterator[None]:
    """Call `on_reached` when the first assertion in this file is reached.

    Tracing stops at that moment, and whatever was tracing before, such as a coverage tool, takes over again.
    """
    lines = _lines_of_assertions(file)
    previous_tracer = sys.gettrace()

    def stop() -> None:
        if sys.gettrace() is trace:
            sys.settrace(previous_tracer)

    def trace(frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename != str(file):
            return None
        if event == "line" and frame.f_lineno in lines and sys.gettrace() is trace:
            on_reached()
            stop()
        return trace

    if lines:
        sys.settrace(trace)
    try:
        yield
    finally:
        stop()


def _lines_of_assertions(file: Path) -> set[int]:
    """A line such as `if broken: assert ...` is left out, because it can be reached without its assertion."""
    source = file.read_bytes()
    lines: set[int] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assert):
            before_it = source.splitlines()[node.lineno - 1][: node.col_offset]
            first = node.lineno + 1 if before_it.rstrip().endswith(b":") else node.lineno
            lines.update(range(first, (node.end_lineno or node.lineno) + 1))
    return lines
