"""The `census` probe."""

from __future__ import annotations

import difflib
import re
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context import census as counting
from outlast.context import contents
from outlast.context.context import Context
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed
from outlast.files.types import Glob, Text, Texts, at
from outlast.probes.matching import printable

LONGEST_PART = 200


class CensusOptions(ProbeOptions):
    of: Literal["containers", "volumes", "networks", "units", "files"] = Field(
        description="What to count, whichever instance it belongs to. Only state files that are not empty count."
    )
    least: int = Field(0, ge=0, description="There must be this many or more.")
    most: int | None = Field(None, ge=0, description="There must be this many or fewer.")
    matching: Glob | None = Field(None, description="For `files`: a pattern for their paths.")
    contains: Texts[Text] = Field([], description="For `files`: text that each must have.")

    @model_validator(mode="after")
    def _check_keys_fit(self) -> Self:
        if (self.of == "files") != bool(self.matching) or (self.contains and not self.matching):
            raise at("of", "`matching` and `contains` go with `files`, which needs `matching`")
        if not self.least and self.most is None:
            raise ValueError("this checks nothing; give `least` or `most`")
        return self


@probe("census")
def census(context: Context, options: CensusOptions) -> str:
    """Count the containers, volumes, networks, units or state files, so that none is missing or there twice."""
    what: str = options.of
    if options.of == "files":
        what = f"files with data at {options.matching}"
        found = _files_with_data(context, options)
    else:
        found = counting.names_of(context, options.of)
    if len(found) < options.least:
        is_one_file = options.matching and not found
        message = f"{options.matching} is missing or empty" if is_one_file else f"there are too few {what}"
        raise Failed(message, expected=f"at least {options.least}", observed=_listed(found))
    if options.most is not None and len(found) > options.most:
        raise Failed(f"there are too many {what}", expected=f"at most {options.most}", observed=_listed(found))
    return str(len(found))


def _files_with_data(context: Context, options: CensusOptions) -> list[str]:
    pattern = context.path(options.matching or "")
    found = []
    for path, file in context.now.files.items():
        if context.redactor.matches(path, pattern) and not contents.is_blank(file):
            found.append(context.short(path))
            for wanted in options.contains if file.text else []:
                if wanted not in (file.text or ""):
                    raise Failed(
                        f"{context.short(path)} has lost some of its text",
                        expected=printable(wanted),
                        observed=_nearest_part(context, wanted, file.text or ""),
                    )
    return found


def _nearest_part(context: Context, wanted: str, text: str) -> str:
    """The line or field that is most like the missing text, since the whole file would bury it."""
    parts = [part.strip() for part in re.split(r"\n|,(?= ?\")", printable(context.redactor.text(text)))]
    nearest = difflib.get_close_matches(wanted, parts, n=1, cutoff=0)
    return context.redactor.brief(nearest[0], LONGEST_PART)


def _listed(names: list[str]) -> str:
    return f"{len(names)}: {', '.join(names)}" if names else "none"
