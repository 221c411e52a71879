"""A suspect: something that may have caused a failure, with the cure that would show it."""

from __future__ import annotations

import dataclasses
import posixpath
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.curing import StateCopy
from outlast.context.timeline import Call
from outlast.model.cures import Cure
from outlast.model.files import is_at_or_below
from outlast.model.results import Cause, digest


class Blame(NamedTuple):
    """What to say if the cure works."""

    kind: str
    deed: str  # This sentence says what the tool did.
    cure: str  # This begins the next, as in "With that file removed".
    remedy: str
    calls: Sequence[Call] = ()  # The mistake is in these.


class Borrowing(NamedTuple):
    """The files are known only once the scenario has been played with no fault, and has passed."""

    without_the_fault: Cure
    files_in: Callable[[StateCopy], dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class Suspect:
    cure: Cure  # Its paths are still to be chosen, if it takes any.
    kinds: tuple[str, ...]  # Its blame is of one of these.
    blame: Callable[[list[str]], Blame]  # This is given the paths that the cure needs.
    identity: Callable[[str], str]  # This gives a path or a name as it is in every run.
    subject: str = ""  # In the id, this follows the place of the files.
    files: dict[str, str] = field(default_factory=dict)  # Each key is a glob that finds the path in another run.
    likely: Sequence[str] = ()  # These of the globs are tried first, each by itself.
    borrowing: Borrowing | None = None

    @property
    def may_need_many_files(self) -> bool:
        """To put back many files only undoes the fault, which shows nothing."""
        return self.cure.action in ("sync", "keep")

    def cure_for(self, globs: Sequence[str]) -> Cure:
        return dataclasses.replace(self.cure, paths=tuple(globs))

    def cause(self, globs: Sequence[str], blame: Blame, sentence: str) -> Cause:
        place = globs[0] if globs else ""
        if self.may_need_many_files and len(globs) > 1:
            place = f"{posixpath.commonpath(globs)}/*"
        return Cause(kind=blame.kind, subject=self._subject_at(place), sentence=sentence, remedy=blame.remedy)

    def possible_ids(self) -> list[str]:
        """A bare kind stands for every id of that kind."""
        if self.borrowing:
            return list(self.kinds)
        return [digest(kind, self._subject_at(place)) for place in self._places() for kind in self.kinds]

    def among(self, findings: Collection[str]) -> Iterator[tuple[str, list[str]]]:
        """Each of these findings that it may be, with the globs for the cure that would remove it."""
        for place in self._places():
            ids = (digest(kind, self._subject_at(place)) for kind in self.kinds)
            for finding in (each for each in ids if each in findings):
                globs = [place] if place in self.files else self._below(place.removesuffix("/*"))
                yield finding, globs if self.files else []

    def _below(self, folder: str) -> list[str]:
        return [each for each in self.files if is_at_or_below(each, folder)]

    def _places(self) -> list[str]:
        folders: dict[str, None] = {}
        for each in self.files if self.may_need_many_files else []:
            while (each := posixpath.dirname(each)) != "/":
                folders[f"{each}/*"] = None
        return list(dict.fromkeys([*self.likely, *self.files, *folders])) or [""]

    def _subject_at(self, place: str) -> str:
        return self.identity(f"{place} {self.subject}".strip())
