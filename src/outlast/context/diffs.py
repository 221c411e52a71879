"""What differs between two snapshots, and how reports show that."""

from __future__ import annotations

import dataclasses
import difflib
import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from outlast.model.containers import Container
from outlast.model.files import FileInfo
from outlast.model.processes import Listener, Process
from outlast.model.snapshots import PARTS, Part, Snapshot, Thing
from outlast.redact import Redactor

SINGULAR: dict[Part, str] = {
    "files": "file",
    "containers": "container",
    "volumes": "volume",
    "networks": "network",
    "processes": "process",
    "listeners": "listener",
}
MAX_CHANGES_SHOWN = 60
MOST_UNFOLDED = 3
MAX_DIFF_LINES = 40
MAX_DIFF_LINE_LENGTH = 200


class Change(NamedTuple):
    """`before` is None for a thing that is new, and `after` is None for one that has gone."""

    part: Part
    key: str
    before: Thing | None
    after: Thing | None

    @property
    def name(self) -> str:
        thing = self.before or self.after
        if thing is None or isinstance(thing, FileInfo):
            return self.key
        return thing.name

    @property
    def other_names(self) -> list[str]:
        """The halves of a process's or a listener's name. A pattern may match either of them."""
        match self.before or self.after:
            case Process() as process:
                return [str(process.pid), process.line]
            case Listener() as listener:
                return [listener.address, listener.owner]
            case _:
                return []


def changes(before: Snapshot, after: Snapshot, parts: Iterable[Part] = PARTS) -> list[Change]:
    """Raises Inconclusive if either snapshot lacks one of these parts."""
    found = []
    for part in parts:
        if part == "processes" and before.boot != after.boot:
            found += _compare(part, _by_command(before.processes), _by_command(after.processes))
        else:
            found += _compare(part, before.things(part), after.things(part))
    return found


def readable_changes(before: Snapshot, after: Snapshot) -> list[Change]:
    """The changes in the parts that both snapshots have."""
    return changes(before, after, [part for part in PARTS if before.has(part) and after.has(part)])


def file_changes(before: Mapping[str, FileInfo], after: Mapping[str, FileInfo]) -> list[Change]:
    return _compare("files", before, after)


def content_changes(before: Mapping[str, FileInfo], after: Mapping[str, FileInfo]) -> list[Change]:
    """What differs between two sets of files, apart from their permissions."""

    def without_modes(files: Mapping[str, FileInfo]) -> dict[str, FileInfo]:
        return {path: dataclasses.replace(file, mode=None) for path, file in files.items()}

    return _compare("files", without_modes(before), without_modes(after))


def _compare(part: Part, before: Mapping[str, Thing], after: Mapping[str, Thing]) -> list[Change]:
    found = []
    for key in sorted(key for key in before.keys() | after.keys() if before.get(key) is not after.get(key)):
        old, new = before.get(key), after.get(key)
        if old is None or new is None or _what_counts(old) != _what_counts(new):
            found.append(Change(part, key, old, new))
    return found


def _what_counts(thing: Thing) -> object:
    if isinstance(thing, Process | Listener):
        return None  # Its key identifies it, and a process is free to change its own title.
    if isinstance(thing, FileInfo) and thing.content is not None:
        return thing.mode, thing.content
    return thing


def _by_command(processes: Mapping[str, Process]) -> dict[str, Process]:
    """A pid means nothing after a reboot, so a process that came back with the same command line is the same one."""
    seen: Counter[str] = Counter()
    by_command = {}
    for process in processes.values():
        seen[process.line] += 1
        by_command[f"({process.line}) {seen[process.line]}"] = process
    return by_command


def with_folders_folded(found: list[Change]) -> list[Change]:
    """A folder that came or went with many things in it stands for them all, and its name says how many."""
    came_or_went = {change.key for change in found if change.part == "files" and None in (change.before, change.after)}

    def topmost(path: str) -> str:
        parent = posixpath.dirname(path)
        return topmost(parent) if parent != path and parent in came_or_went else path

    inside = Counter(topmost(path) for path in came_or_went if topmost(path) != path)
    folded = []
    for change in found:
        top = topmost(change.key)
        if change.part != "files" or inside[top] <= MOST_UNFOLDED:
            folded.append(change)
        elif change.key == top:
            folded.append(change._replace(key=f"{top} and the {inside[top]} paths below it"))
    return folded


def short_path(path: str, home: str) -> str:
    """The path with `~` in place of HOME."""
    if path.startswith(f"{home}/"):
        return "~" + path.removeprefix(home)
    return path


def show(found: list[Change], redactor: Redactor, home: str) -> str:
    """A line for each change: `+` for new, `-` for gone and `~` for changed. What changed is indented below it."""
    lines = []
    for change in found[:MAX_CHANGES_SHOWN]:
        label = f"{SINGULAR[change.part]} {short_path(change.name, home)}"
        if change.before is None:
            lines.append(f"+ {label}")
        elif change.after is None:
            lines.append(f"- {label}")
        else:
            lines.append(f"~ {label}")
            lines += [f"    {line}" for line in _details(change.before, change.after, redactor)]
    if len(found) > MAX_CHANGES_SHOWN:
        lines.append(f"... and {len(found) - MAX_CHANGES_SHOWN} more")
    return "\n".join(lines)


def _details(before: Thing, after: Thing, redactor: Redactor) -> list[str]:
    old, new = _fields_to_show(before), _fields_to_show(after)
    lines = [f"{key}: {old.get(key)} -> {new.get(key)}" for key in old | new if old.get(key) != new.get(key)]
    if isinstance(before, FileInfo) and isinstance(after, FileInfo) and _content_of(before) != _content_of(after):
        lines += _text_diff(before, after, redactor) or ["its content differs"]
    return lines


def _content_of(file: FileInfo) -> tuple[str | None, str | None]:
    return file.sha256, file.content


def _fields_to_show(thing: Thing) -> dict[str, object]:
    fields = {key: value for key, value in thing.as_dict().items() if key not in ("text", "content", "sha256")}
    if isinstance(thing, Container):
        # Each limit gets a line of its own.
        del fields["limits"]
        fields |= thing.limits.as_dict()
    return fields


def _text_diff(before: FileInfo, after: FileInfo, redactor: Redactor) -> list[str]:
    if before.is_database and before.content is not None and after.content is not None:
        return changed_lines(before.content, after.content, redactor)
    if before.text is None or after.text is None or before.is_binary or after.is_binary:
        return []
    return changed_lines(before.text, after.text, redactor)


def changed_lines(before: str, after: str, redactor: Redactor) -> list[str]:
    """The lines that differ, each with its neighbours, as `diff -u` marks them."""
    # Redaction comes first, since cutting a line could leave half a secret.
    old, new = redactor.text(before).splitlines(), redactor.text(after).splitlines()
    without_file_names = list(difflib.unified_diff(old, new, lineterm="", n=1))[2:]
    lines = [line[:MAX_DIFF_LINE_LENGTH] for line in without_file_names if not line.startswith("@@")]
    if len(lines) > MAX_DIFF_LINES:
        return [*lines[:MAX_DIFF_LINES], "..."]
    return lines
