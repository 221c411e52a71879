"""The format of stored records: JSON, in which a look has only the facts that differ from the look before it."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter

from outlast.errors import Invalid
from outlast.model.facts import Fact, Look, Thing
from outlast.model.records import Baseline, Record

VERSION = 1


def dumps(records: list[Record], redact: Callable[[Any], Any] = lambda data: data) -> str:
    return json.dumps({"version": VERSION, "records": _packed(records, redact)}, separators=(",", ":"))


def loads(text: str) -> list[Record]:
    return _unpacked(_versioned(text)["records"])


def dumps_with_baseline(record: Record, baseline: Baseline, redact: Callable[[Any], Any] = lambda data: data) -> str:
    """All that it takes to judge a trial again."""
    stored = {
        "version": VERSION,
        "records": _packed([record], redact),
        "verb": [_packed(run, redact) for run in baseline.verb],
        "orders": [[order, [_packed(run, redact) for run in runs]] for order, runs in baseline.orders.items()],
        "restart": _packed([baseline.restart] if baseline.restart else [], redact),
    }
    return json.dumps(stored, separators=(",", ":"))


def loads_with_baseline(text: str) -> tuple[Record, Baseline]:
    stored = _versioned(text)
    baseline = Baseline(
        verb=[_unpacked(run) for run in stored["verb"]],
        orders={(first, second): [_unpacked(run) for run in runs] for (first, second), runs in stored["orders"]},
        restart=next(iter(_unpacked(stored["restart"])), None),
    )
    return _unpacked(stored["records"])[0], baseline


def _versioned(text: str) -> dict[str, Any]:
    stored: dict[str, Any] = json.loads(text)
    if stored["version"] > VERSION:
        raise Invalid(f"a record has the format version {stored['version']}; upgrade Outlast to read it")
    return stored


@functools.cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _plain(value: object) -> dict[str, Any]:
    kind: type = type(value)
    plain: dict[str, Any] = _adapter(kind).dump_python(value, mode="json", exclude_defaults=True)
    return plain


def _packed(records: list[Record], redact: Callable[[Any], Any]) -> list[dict[str, Any]]:
    packed = []
    earlier: dict[Thing, Fact] = {}
    for record in records:
        looks = []
        for look in record.looks:
            changed = [[*thing, _plain(fact)] for thing, fact in look.facts.items() if earlier.get(thing) != fact]
            gone = [[*thing, None] for thing in earlier if thing not in look.facts]
            looks.append(_plain(dataclasses.replace(look, facts={})) | {"facts": changed + gone})
            earlier = look.facts
        packed.append(redact(_plain(dataclasses.replace(record, looks=[])) | {"looks": looks}))
    return packed


def _unpacked(packed: list[dict[str, Any]]) -> list[Record]:
    records = []
    facts: dict[Thing, Fact] = {}
    for stored in packed:
        record: Record = _adapter(Record).validate_python(stored | {"looks": []})
        for look in stored["looks"]:
            facts = dict(facts)
            for *thing, fact in look["facts"]:
                if fact is None:
                    facts.pop(Thing(*thing), None)
                else:
                    facts[Thing(*thing)] = Fact(**fact)
            record.looks.append(dataclasses.replace(_adapter(Look).validate_python(look | {"facts": {}}), facts=facts))
        records.append(record)
    return records
