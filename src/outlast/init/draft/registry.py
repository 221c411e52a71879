"""Working out where a tool records its instances."""

from __future__ import annotations

import contextlib
import posixpath
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jmespath.exceptions import JMESPathError

from outlast.context import file_names
from outlast.context.observer import HostState
from outlast.context.registry import formats
from outlast.context.registry.errors import PastLimit, Unparseable
from outlast.context.registry.reader import RegistryReader
from outlast.files import placeholders
from outlast.files.profile import Registry
from outlast.init.draft import entries, runtime
from outlast.init.draft.checking import AfterReboot
from outlast.init.draft.guess import Guess, path_in_profile
from outlast.init.draft.watching import Lifecycle
from outlast.judge import noise
from outlast.model.registry import Entry

SQLITE_HEADER = b"SQLite format 3\0"
# These are for an init system or for Docker. They follow from the tool's record, and are not that record.
DERIVED = re.compile(r"/systemd/|\.(service|socket|timer|sh)$|/\.docker/|/(docker-)?compose\.ya?ml$")
TELLING_NAME = re.compile(r"regist|state|instances|db|database|index|store", re.IGNORECASE)
TOML_VALUE = re.compile(rb"""=\s*["'\[{]""")
# A tool gives such a file its next number as it runs, as in `appendonly.aof.1.base.rdb` or `MANIFEST-000004`.
GENERATION = re.compile(r"(^|[._-])(0\d{2,}|\d+(?=\.\w+\.)|\d+$)")
# This matches a field up to the end of the first key that is for live figures.
MEASUREMENTS = re.compile(r"(.*?[._-])??(monit|monitor|metrics|stats|usage|uptime)(?=$|\.)", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    keys: dict[str, Any]  # These are the keys of the profile's `registry`.
    lifecycle: Lifecycle

    def path(self, name: str) -> str:
        return placeholders.render(self.keys["file"], {"name": name}).replace("~", self.lifecycle.home, 1)

    def entry(self, host: HostState, name: str) -> Any:
        """The instance's entry in that state of the host, or None."""
        path = self.path(name)
        files, contents = host.footprint.files, host.footprint.contents
        if self.keys["format"] == "opaque":
            return files[path].sha256 if path in files and files[path].size else None
        if path not in contents:
            return None
        reader = RegistryReader(Registry.model_validate(self.keys))
        query = reader.query_for({"name": name, "home": self.lifecycle.home})
        with contextlib.suppress(Unparseable, PastLimit, JMESPathError):
            return reader.entry(contents[path], path, name, query)
        return None

    @property
    def follows_create(self) -> bool:
        lifecycle = self.lifecycle
        has_both = all(self.entry(lifecycle.having(name), name) is not None for name in lifecycle.names)
        has_one = self.entry(lifecycle.one_made, lifecycle.first) is not None
        return has_both and has_one and self.entry(lifecycle.one_made, lifecycle.second) is None

    @property
    def follows_destroy(self) -> bool:
        return self.entry(self.lifecycle.one_destroyed, self.lifecycle.first) is None

    @property
    def likelihood(self) -> tuple[object, ...]:
        """A tool whose `destroy` forgets the entry has a fault, and must still get its registry."""
        file = self.keys["file"]
        return (
            not file.startswith("/tmp/"),
            not file_names.BACKUP.search(file) and not DERIVED.search(file),
            self.follows_destroy,
            self.keys["format"] not in ("opaque", "text"),
            "entry" in self.keys or "query" in self.keys,
            bool(TELLING_NAME.search(posixpath.basename(file))),
            len(str(self.entry(self.lifecycle.both_made, self.lifecycle.first))),
        )


def find(lifecycle: Lifecycle) -> Candidate | None:
    candidates = []
    for path in sorted(lifecycle.both_made.footprint.contents):
        # Of the ways to read one file, the first that fits is the best.
        fitting = [candidate for candidate in _ways_to_read(lifecycle, path) if candidate.follows_create]
        candidates += sorted(fitting, key=lambda candidate: not candidate.follows_destroy)[:1]
    plausible = [candidate for candidate in candidates if candidate.follows_destroy or not _is_by_product(candidate)]
    plausible = [candidate for candidate in plausible if not _is_a_template(candidate)]
    return max(plausible, key=lambda candidate: candidate.likelihood, default=None)


def _is_by_product(candidate: Candidate) -> bool:
    """A file that keeps an instance after its end is taken for a history, unless it looks like nothing but a record."""
    file = candidate.keys["file"]
    return (
        file.startswith("/tmp/") or "/.cache/" in file or is_log(file) or candidate.keys["format"] in ("jsonl", "text")
    )


def _is_a_template(candidate: Candidate) -> bool:
    """Bytes that are the same in every instance's folder, under the same name, record nothing about any of them."""
    lifecycle = candidate.lifecycle
    if candidate.keys["format"] != "opaque" or lifecycle.first in posixpath.basename(candidate.path(lifecycle.first)):
        return False
    return len({candidate.entry(lifecycle.having(name), name) for name in lifecycle.names}) == 1


def is_log(path: str) -> bool:
    return bool(file_names.LOG.search(path) or re.search(r"/logs?/", path))


def _ways_to_read(lifecycle: Lifecycle, path: str) -> Iterator[Candidate]:
    file = lifecycle.both_made.footprint.contents[path]
    keys: dict[str, Any] = {"file": path_in_profile(path, lifecycle.names, lifecycle.home)}
    is_the_instances_own = lifecycle.first in path
    if (
        path.endswith(".desktop")
        or lifecycle.second in path
        or (is_the_instances_own and (is_log(path) or file_names.is_pid_file_or_lock(path)))
        or GENERATION.search(posixpath.basename(path))
    ):
        return
    with contextlib.suppress(Unparseable, PastLimit):
        if (file.data or b"").startswith(SQLITE_HEADER):
            for query in entries.sql_queries(file, lifecycle.first, lifecycle.home):
                yield Candidate(keys | {"format": "sqlite", "query": query}, lifecycle)
            return
        parsed = formats.parse(file.data or b"", path)
        keys["format"] = "ini" if parsed.format == "toml" and _may_be_ini(path, file.data or b"") else parsed.format
        if is_the_instances_own:
            yield Candidate(keys, lifecycle)
        for query in dict.fromkeys(entries.jmespath_queries(parsed.content, lifecycle.first)):
            query = query.replace(lifecycle.home, "${{ home }}")
            yield Candidate(keys | {"entry": query}, lifecycle)
    if is_the_instances_own:
        yield Candidate(keys | {"format": "opaque"}, lifecycle)
        return
    with contextlib.suppress(Unparseable):
        lines = formats.parse(file.data or b"", path, "text").content
        for pattern in entries.text_patterns(lines, lifecycle.first, lifecycle.second):
            yield Candidate(keys | {"format": "text", "entry": pattern}, lifecycle)


def _may_be_ini(path: str, data: bytes) -> bool:
    """A new repository's config is valid TOML only by chance, until it gets its first word with no quotes."""
    return not path.endswith(".toml") and not TOML_VALUE.search(data) and data.lstrip().startswith((b"[", b"#"))


def guess(lifecycle: Lifecycle, found: Candidate | None) -> Guess:
    if found is None:
        return Guess("registry", "none", "No file that Outlast can read gained an entry for each instance.")
    ending = "`destroy` removed it" if found.follows_destroy else "`destroy` left it there, which looks like a fault"
    registry = Guess("registry", found.keys, f"Each `create` made an entry here, and {ending}.")
    # A time that `status` adds to an entry is no time of the entry's own: it shows that `status` writes.
    from_create = set(_fields(found.entry(lifecycle.before_status, lifecycle.first)))
    for name, before, after in (
        (lifecycle.first, lifecycle.one_made, lifecycle.both_made),
        (lifecycle.second, lifecycle.both_made, lifecycle.asked_again),
        (lifecycle.second, lifecycle.asked_again, lifecycle.one_destroyed),
    ):
        for field, _, value in _changes(registry, found.entry(before, name), found.entry(after, name)):
            if (measured := MEASUREMENTS.match(field)) and measured[0] in from_create:
                registry = _noting(registry, measured[0], "a measurement", "with no fault")
            else:
                is_own_time = noise.is_time(value, time.time()) and field in from_create
                registry = _noting(registry, field, "a time" if is_own_time else None, "with no fault")
    return registry


def after_reboot(registry: Guess, seen: AfterReboot, typed: str) -> tuple[Guess, list[str]]:
    """Add what a reboot has shown. Also return the fields that stayed changed, and that are not ignored.

    `typed` has the command lines of `create`.
    """
    doubtful = []
    changed_by_reboot = _changes(registry, seen.before.entry, seen.after_status.entry)
    for field, old, new in _changes(registry, seen.before.entry, seen.after_start.entry):
        when = "at a reboot" if (field, old, new) in changed_by_reboot else "at `start`"
        registry = _noting(registry, field, runtime.kind_of_field(field, old, new, typed), when)
        if not any(f"{field}.".startswith(f"{ignored}.") for ignored in registry.value.get("ignore", [])):
            doubtful.append(field)
    # A field that `start` put back follows the instance's state, and needs no `ignore` unless it is noise.
    for field, old, new in changed_by_reboot:
        if (kind := runtime.kind_of_field(field, old, new, typed)) in ("a time", "a pid"):
            registry = _noting(registry, field, kind, "at a reboot")
    return registry, list(dict.fromkeys(doubtful))


def _changes(registry: Guess, before: Any, after: Any) -> list[tuple[str, Any, Any]]:
    if before is None or after is None or registry.value["format"] == "opaque":
        return []
    return [(field, old, new) for field, old, new in _changed_fields(before, after) if field]


def _noting(registry: Guess, field: str, kind: str | None, when: str) -> Guess:
    """Ignore a field if it is of a kind that changes by nature. Any other change may be a fault."""
    is_covered = any(field.startswith(f"{ignored}.") for ignored in registry.value.get("ignore", []))
    if is_covered or f"`{field}`" in registry.reason:
        return registry
    if kind is None:
        reason = f"`{field}` changed {when}; it is not ignored, since that may be a fault."
        return Guess(registry.key, registry.value, f"{registry.reason} {reason}")
    keys = registry.value | {"ignore": [*registry.value.get("ignore", []), field]}
    return Guess(registry.key, keys, f"{registry.reason} `{field}` is {kind}, and changed {when}.")


def _fields(value: Any, field: str = "") -> Iterator[str]:
    yield field
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{field}.{key}" if field else key)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(item, field)


def _changed_fields(before: Any, after: Any, field: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield each field that differs, written as for `registry.ignore`, with its old and its new value."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _changed_fields(before.get(key), after.get(key), f"{field}.{key}" if field else key)
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for old, new in zip(before, after, strict=True):
            yield from _changed_fields(old, new, field)
    elif not Entry(before).same_as(Entry(after)):
        yield field, before, after
