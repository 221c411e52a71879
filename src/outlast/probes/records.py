"""The `records` probe, which reads JSON Lines."""

from __future__ import annotations

import json
from typing import Any

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import HostPath
from outlast.probes.matching import STILL_RUNNING, Fields, as_json, mismatch

RECORDS_SHOWN = 5


class RecordsOptions(ProbeOptions):
    main = "path"
    path: HostPath | None = Field(None, description="A JSON Lines file. Left out, the last command's standard output.")
    where: Fields = Field({}, description="Consider only the records with these values, each named by a JMESPath.")
    any: Fields = Field({}, description="Some record, wherever it is, has these values.")
    all: Fields = Field({}, description="Every record has these values, and there is at least one.")
    none: Fields = Field({}, description="No record has these values.")
    count: int | None = Field(None, ge=0, description="There are exactly this many.")
    skip_damaged: bool = Field(False, description="Pass over lines that are not JSON instead of failing.")

    def check(self, scope: Scope) -> None:
        if not self.path:
            scope.command(None)


@probe("records")
def records(context: Context, options: RecordsOptions) -> str:
    """Read JSON Lines. With no further option, there must be a record and every line must parse."""
    what = options.path or "the output"
    may_print_more = not options.path and not context.command(None).done
    text = _read_file(context, options.path) if options.path else _read_output(context, options)
    found = [record for record in _parse(what, text, options.skip_damaged) if _has(record, options.where)]
    try:
        _check(what, found, options)
    except Failed:
        if may_print_more and not options.eventually and not options.stays:
            raise Inconclusive(STILL_RUNNING) from None
        raise
    return f"{len(found)} records"


def _read_file(context: Context, path: str) -> str:
    data = context.host.agent.read(context.path(path))
    if data is None:
        raise Failed(f"{path}: it is not there", expected="a JSON Lines file")
    return data.decode(errors="replace")


def _read_output(context: Context, options: RecordsOptions) -> str:
    command = context.command(None)
    needs_every_record = options.given("all", "none", "count") and not options.stays
    if needs_every_record and not command.done:
        raise Inconclusive(STILL_RUNNING)
    if command.stdout.cut:
        raise Inconclusive("the output was too long to keep whole")
    return command.stdout.text


def _parse(what: str, text: str, skip_damaged: bool) -> list[Any]:
    parsed = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            parsed.append(json.loads(line))
        except ValueError:
            if not skip_damaged:
                raise Failed(f"line {number} of {what} is not JSON", observed=line) from None
    return parsed


def _has(record: Any, fields: dict[str, Any]) -> bool:
    return mismatch(fields, record) is None


def _check(what: str, found: list[Any], options: RecordsOptions) -> None:
    def failure(claim: str, expected: object, shown: list[Any]) -> Failed:
        observed = "\n".join(map(as_json, shown)) or "no record"
        return Failed(f"{what} {claim}", expected=as_json(expected), observed=observed)

    if options.count is not None and len(found) != options.count:
        raise failure(f"has {len(found)} such records, not {options.count}", options.count, found[-RECORDS_SHOWN:])
    needs_a_record = options.all or not options.given("count", "none", "any")
    if needs_a_record and not found:
        raise failure("has no such record", options.all or options.where, [])
    if options.any and not any(_has(record, options.any) for record in found):
        raise failure("has no record with these values", options.any, found[-RECORDS_SHOWN:])
    for record in found:
        if not _has(record, options.all):
            raise failure("has a record without these values", options.all, [record])
    for record in found:
        if options.none and _has(record, options.none):
            raise failure("has a record that should not be there", {"none": options.none}, [record])
