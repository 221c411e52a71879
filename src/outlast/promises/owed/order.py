"""The promise `order`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.promises import job
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.keeping import damage
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    assert story.verb
    aftermath.carry_on()
    have_both_succeeded = all(command.succeeded for command in story.verb.step.commands)
    subject = " and ".join(f"`{verb}`" for verb in min(story.orders))

    def differences() -> dict[tuple[str, str], str | None]:
        return {
            verbs: next(job.unlike_the_end_of(story, twin, aftermath.now), None) for verbs, twin in story.orders.items()
        }

    def find() -> Iterator[Finding]:
        yield from damage(story, aftermath.now, story.name)
        found = differences()
        if have_both_succeeded and all(found.values()):
            lines = [f"unlike after `{first}` and then `{second}`, {found[first, second]}" for first, second in found]
            yield Finding(subject, f"both exited 0, and the end is like no order of them: {'; '.join(lines)}")

    if (findings := aftermath.settled(find)) or not have_both_succeeded:
        return findings
    alike = [story.orders[verbs] for verbs, difference in differences().items() if difference is None]
    if all(twin.works_in_the_end for twin in alike) and (problem := aftermath.recovery.wait(story.name)):
        return [Finding(subject, f"both exited 0, but {problem}", problem.expected, problem.observed)]
    return []


PROMISE = Promise(
    id="order",
    rank=25,
    words="two verbs that raced on one instance end as they do in one order or the other, unless one of them failed",
    harm="does not work",
    applies=lambda story: story.plot.contesting_verb is not None,
    check=_check,
    uses_twin=False,
    holds_in_a_contest=True,
    needs_its_instance=False,
)
