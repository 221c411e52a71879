"""`report.html`: one file, with no script and no request to anywhere."""

from __future__ import annotations

import functools
import time
from pathlib import Path

import jinja2

from outlast.model.results import Result, Results
from outlast.model.verdicts import GREEN

SHOWN_OF_A_FILE = 24 << 10
SHOWN_IN_ALL = 8 << 20


@functools.cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    options = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True, "undefined": jinja2.StrictUndefined}
    return jinja2.Environment(loader=loader, **options).get_template(name)  # type: ignore[arg-type]


def render(results: Results, folder: Path) -> str:
    ordered = results.worst_first()
    grid: dict[str, dict[str, list[tuple[int, Result]]]] = {}
    for number, result in enumerate(ordered):
        row = result.id + (f"@{result.build}" if result.build else "")
        grid.setdefault(row, {}).setdefault(result.host, []).append((number, result))
    room = SHOWN_IN_ALL

    def content(result: Result, name: str) -> str:
        nonlocal room
        path = folder / result.folder / name
        if room <= 0 or not path.exists():
            return f"(see {result.folder}/{name})"
        whole, half = path.read_text("utf-8"), SHOWN_OF_A_FILE // 2
        room -= min(len(whole), SHOWN_OF_A_FILE)
        return (
            whole
            if len(whole) <= 2 * half
            else f"{whole[:half]}\n[... more in {result.folder}/{name} ...]\n{whole[-half:]}"
        )

    return template("report.html").render(
        results=results,
        ordered=ordered,
        red=[(number, one) for number, one in enumerate(ordered) if one.verdict not in GREEN],
        grid=grid,
        hosts=sorted({result.host for result in ordered}),
        started=time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(results.start)),
        content=content,
    )
