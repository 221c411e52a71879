"""The judge's view of the files that differ between two snapshots."""

from __future__ import annotations

from collections.abc import Collection

from outlast.context import file_facts, naming
from outlast.context.breaches import Breached
from outlast.context.context import Context
from outlast.context.diffs import Change
from outlast.judge import promises, upkeep
from outlast.judge.content import Comparison
from outlast.judge.judging import Owed, identified
from outlast.model.breaches import Breach
from outlast.model.facts import Fact, Look, Thing
from outlast.model.files import FileInfo, is_at_or_below


def thing_of(context: Context, change: Change) -> Thing:
    """A file in a volume goes by "VOLUME/path"."""
    if change.key.startswith("/"):
        return Thing("file", naming.shown(context, change.key))
    volume, _, path = naming.shown(context, change.key).partition("/")
    return Thing("volume file", path, volume)


def comparison_of(context: Context, found: list[Change]) -> Comparison:
    def fact_of(change: Change, file: object) -> Fact | None:
        if not isinstance(file, FileInfo) or file.kind == "directory":
            return None
        return file_facts.of_file(context, change.key if change.key.startswith("/") else None, file, None)

    then = {thing_of(context, each): fact for each in found if (fact := fact_of(each, each.before))}
    now = {thing_of(context, each): fact for each in found if (fact := fact_of(each, each.after))}
    return Comparison(Look(then), Look(now))


def only_adds(context: Context, change: Change) -> bool:
    comparison, thing = comparison_of(context, [change]), thing_of(context, change)
    return change.before is None or (
        thing in comparison.then.facts
        and upkeep.only_adds(comparison.then.facts[thing], comparison.now.facts.get(thing))
    )


def without_log_upkeep(context: Context, found: list[Change], registries: Collection[str] = ()) -> list[Change]:
    """A registry is never a log, whatever it looks like."""
    files = [change for change in found if change.part == "files" and change.key not in registries]
    comparison = comparison_of(context, files)
    logs = {change.key for change in files if upkeep.is_upkeep(comparison, thing_of(context, change))}
    # A new folder counts only for what is in it, unless it is empty.
    new = [change.key for change in files if change.before is None]
    folders_of_logs = {folder for folder in new if any(is_at_or_below(path, folder) for path in logs)}
    return [change for change in found if change.part != "files" or change.key not in logs | folders_of_logs]


def ask_unless_waived(context: Context, questions: list[Breach]) -> None:
    """These are a part of the one question about the tool's files, which the promises ask too."""
    owed = Owed(waivers=list(context.tool.profile.file.sweep.waive))
    found = [identified(question, promises.BY_ID["data"]) for question in questions]
    if open_questions := [question for question in found if not owed.settles(question)]:
        raise Breached(open_questions)
