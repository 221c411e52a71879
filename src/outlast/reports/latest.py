"""The link `latest`, which never shows an earlier run in the place of one that has started."""

from __future__ import annotations

import contextlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from outlast.errors import Invalid
from outlast.files import reader

NAME = "latest"
RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


def point_at(folder: Path) -> None:
    """The link is made aside and then renamed, because another run may be doing the same."""
    link = folder / NAME
    link.symlink_to(folder.name)
    link.replace(folder.parent / NAME)


def require_name_is_free(reports: Path) -> None:
    if _is_the_users(reports / NAME):
        shown = reader.shown(reports / NAME)
        raise Invalid(f"{shown} is not Outlast's link to its latest run, and was left alone; move it, or use --reports")


def _is_the_users(link: Path) -> bool:
    """Ours is a link to a run's folder beside it."""
    try:
        return not stat.S_ISLNK(link.lstat().st_mode) or not RUN_ID.fullmatch(os.readlink(link))
    except OSError:
        return False  # There is nothing, or another run has just withdrawn its link.


class Withdrawal:
    """Removes the link, for the time in which a run gets ready and has no folder yet."""

    def __init__(self, reports: Path) -> None:
        self._link = reports / NAME
        self._earlier: Path | None = None
        if _is_the_users(self._link):
            return
        with contextlib.suppress(OSError):  # There is no link, or the run will soon say that it cannot write here.
            self._earlier = self._link.readlink()
            self._link.unlink()

    def undo(self) -> None:
        """Put the link back, unless a run has made a new one."""
        earlier, self._earlier = self._earlier, None
        if earlier:
            with contextlib.suppress(OSError):
                self._link.symlink_to(earlier)


@contextlib.contextmanager
def withdrawn(reports: Path) -> Iterator[None]:
    """The link comes back only if the block is refused as bad usage, because then there was no run."""
    withdrawal = Withdrawal(reports)
    try:
        yield
    except Invalid:
        withdrawal.undo()
        raise
