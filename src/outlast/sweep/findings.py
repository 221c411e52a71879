"""What a sweep found: its failures grouped by cause."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from outlast.faults.points import API, END
from outlast.model.facts import NAME
from outlast.model.results import Failure, Harm, Result
from outlast.model.verdicts import RunVerdict
from outlast.player.stage import ANY_NAME
from outlast.promises import catalogue
from outlast.sweep.planned import CONTRACTS, GREEN, NO_FAULT, PlannedStory

# A guard must still reach its point once the bug is fixed. A fix is likelier to keep the kinds that come first here.
MOST_LASTING_FIRST = (END, API, "write", "rename")
LOSS_PROBES = ("registry-entry", "container", "nothing-lost", "file", "volume", "census")


class Identity(NamedTuple):
    """Failures with one identity are taken to have one cause, whichever fault showed them."""

    check: str  # This is a promise's id, or the place of any other probe or step.
    subject: str
    scope: str  # This names the verb or the contract, if what is said holds only for that.


def identity_of(story: PlannedStory, failure: Failure) -> Identity:
    if breach := failure.breach:
        is_about_the_verb = catalogue.BY_ID[breach.promise].is_about_the_verb
        return Identity(breach.promise, breach.subject, story.row.partition(" ")[0] if is_about_the_verb else "")
    return Identity(failure.at, "", story.name if story.row == CONTRACTS else "")


def fails_alike(story: PlannedStory, result: Result) -> bool:
    """Whether a replay of a story has failed as the story did."""
    if result.verdict != "failed" or result.failure is None:
        return False
    return identity_of(story, result.failure) == identity_of(story, story.failure)


@dataclass(eq=False)
class Cause:
    """The stories that failed in the same way."""

    identity: Identity
    stories: list[PlannedStory] = field(default_factory=list)
    replayed: list[PlannedStory] = field(default_factory=list)  # A replay has been tried for each of these.
    shown_by: PlannedStory | None = None  # This is the story that the guard was made from.
    manifest: Path | None = None  # This is set once a replay has confirmed the cause.
    needs_no_fault: bool = False

    @property
    def story(self) -> PlannedStory:
        """The story that stands for the cause."""
        return self.shown_by or self.stories[0]

    @property
    def failure(self) -> Failure:
        return self.story.failure

    @property
    def words(self) -> str:
        """How it failed, without the instance's random name."""
        return ANY_NAME.sub(NAME, self.failure.message.partition("\n")[0])

    @property
    def harm(self) -> Harm:
        if self.failure.breach:
            return self.failure.breach.harm
        return "lost data" if self.failure.probe in LOSS_PROBES else "does not work"

    @property
    def sentence(self) -> str:
        if self.needs_no_fault or self.story.name == NO_FAULT:
            return f"With no fault at all, in the story of {self.story.row}, {self.words}."
        return f"{self.story.done}. Then {self.words}."

    def next_to_replay(self) -> PlannedStory | None:
        def rank(story: PlannedStory) -> int:
            kind = story.point.kind if story.point else END
            return MOST_LASTING_FIRST.index(kind) if kind in MOST_LASTING_FIRST else len(MOST_LASTING_FIRST)

        return min((story for story in self.stories if story not in self.replayed), key=rank, default=None)


def verdict(stories: list[PlannedStory], causes: list[Cause], is_complete: bool) -> RunVerdict:
    """A sweep fails only for a cause that a replay confirmed, and passes only if every story passed."""
    if any(cause.manifest for cause in causes):
        return "failed"
    if stories and is_complete and all(story.status in GREEN for story in stories):
        return "passed"
    return "inconclusive"
