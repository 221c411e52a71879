"""The `nothing-lost` probe."""

from __future__ import annotations

import dataclasses

from pydantic import Field

from outlast.context import file_facts, looks, naming
from outlast.context.context import Context
from outlast.context.vocabulary.options import InstanceOptions, SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.judge import words
from outlast.judge.content import Comparison, Fate
from outlast.judge.files import Files
from outlast.model.breaches import Breach
from outlast.model.facts import Look, Thing
from outlast.model.snapshots import Snapshot
from outlast.probes.file_changes import ask_unless_waived
from outlast.probes.state import require_state_in_view
from outlast.wording import counted


class NothingLostOptions(InstanceOptions, SinceOptions):
    only_gone: bool = Field(False, description="Let an emptied file pass, which a service may yet write again.")

    def remember(self, context: Context) -> None:
        context.instance(self.name)
        looks.take(context)


@probe("nothing-lost")
def nothing_lost(context: Context, options: NothingLostOptions) -> str:
    """No state file and no file in the instance's volumes is gone or emptied.

    Content may move to other files, and a file that holds only a pid may go. Any other number is a question.
    """
    profile, name = context.tool.profile.file, naming.shown(context, context.instance(options.name))
    then = _what_must_last(context, context.baseline(options.since))
    volumes = then.owned(name, "volume")
    if not profile.state and not profile.registry and not volumes:
        raise NotApplicable(f"{context.tool.name} has no state files and no volume")

    now = looks.take(context)
    for part, problem in (then.unread | now.unread).items():
        raise Inconclusive(f"cannot look at the {part}: {problem}")
    # Here a registry is a file like any other.
    comparison = Comparison(_with_the_registry_as_a_file(then), _with_the_registry_as_a_file(now))
    things = [*comparison.then.of("file"), *(each for each in then.owned(name, "volume file") if _is_there(each, now))]
    fates: tuple[Fate, ...] = ("is gone",) if options.only_gone else ("is gone", "was emptied")
    things = [thing for thing in things if thing in comparison.losses and comparison.losses[thing].fate in fates]
    files = Files(comparison=comparison, has_restarted=True)
    found = [breach for thing in sorted(things) if comparison.then.text(thing) for breach in files.check(thing)]
    found += [Breach(str(volume), f"{volume} is gone", thing=volume) for volume in volumes if volume not in now.facts]
    found = [dataclasses.replace(each, question="") if _may_be_a_pid(comparison, each) else each for each in found]
    # Nothing here says what a restart does, so only what may have been packed into a new file is in doubt.
    lost = [breach for breach in found if not breach.is_a_question or _is_plainly_lost(comparison, breach)]
    if lost:
        problems = [naming.real(context, breach.message) for breach in lost]
        subject = _subject(context, lost[0], options.since)
        raise Failed(
            problems[0], expected="nothing lost", observed="\n".join(problems), subject=subject, is_plain_harm=True
        )
    ask_unless_waived(context, found)
    require_state_in_view(context)
    paths = len(comparison.then.of("file", "folder"))
    return f"compared {counted(paths, 'state path')} and {counted(len(volumes), 'volume')}"


def _what_must_last(context: Context, baseline: Snapshot) -> Look:
    """What the tool wrote between the baseline and a power cut must last too."""
    if "look" not in baseline.extras:
        raise Inconclusive("the files were not remembered; call `scenario.watch` before that phase")
    then: Look = baseline.extras["look"]
    before_boot = context.snapshots.before_boot
    if before_boot and before_boot.taken > baseline.taken:
        return dataclasses.replace(then, facts=dict(file_facts.under_state(context, before_boot)) | then.facts)
    return then


def _with_the_registry_as_a_file(look: Look) -> Look:
    facts = {each._replace(kind="file") if each.kind == "registry" else each: fact for each, fact in look.facts.items()}
    return dataclasses.replace(look, facts=facts)


def _is_there(file: Thing, now: Look) -> bool:
    return Thing("volume", file.within) in now.facts


def _may_be_a_pid(comparison: Comparison, breach: Breach) -> bool:
    """No look knows the pids inside a container, or that of a command which has long ended."""
    assert breach.thing
    tokens = words.tokens_in(comparison.then.facts[breach.thing].text)
    return breach.thing not in comparison.now.facts and len(tokens) == 1 and words.is_a_number(tokens[0])


def _is_plainly_lost(comparison: Comparison, breach: Breach) -> bool:
    assert breach.thing
    is_binary = comparison.then.facts[breach.thing].form == "bytes"
    return is_binary and breach.needs is not None and not comparison.has_something_in_its_place(breach.thing)


def _subject(context: Context, breach: Breach, since: str | None) -> Subject | None:
    if breach.thing is None or breach.thing.kind != "file":
        return None
    path = context.path(naming.real(context, breach.thing.name))

    at_first, before_boot = context.baseline(since).files, context.snapshots.before_boot
    last_seen = before_boot.taken if before_boot else 0  # A file that is newer than the baseline was there then.

    def is_lost(snapshot: Snapshot) -> bool:
        file = snapshot.files.get(path)
        return (file is None or not file.size) and (path in at_first or snapshot.taken > last_seen)

    return Subject(context.short(path), is_lost, since, change="lost")
