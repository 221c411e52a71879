"""Whether the shards of a plan have all tested the same tool."""

from __future__ import annotations

import itertools
import re

from outlast.model.results import Tested

# Two builds of one commit may differ in where and when they say that they were made.
PLACE_OR_TIME = re.compile(r"(?<!\w)/\S+|\d{4}-\d\d-\d\d|\d\d:\d\d(:[\d.]+)?")


def differences(tools: list[Tested]) -> list[str]:
    """Return a sentence for each tool that was tested in more than one executable."""
    distinct = {tool.model_dump_json(): tool for tool in tools}.values()
    sentences: dict[str, str] = {}
    for one, other in itertools.combinations(distinct, 2):
        if one.name == other.name and not _are_the_same(one, other):
            both = f"{_describe(one)} and {_describe(other)}"
            sentences.setdefault(one.name, f"the results for {one.name} are from different executables: {both}")
    return list(sentences.values())


def _are_the_same(one: Tested, other: Tested) -> bool:
    """A build is seldom the same byte for byte, so one that lies in the same place counts as the same too."""
    versions = [tool.version for tool in (one, other) if tool.version and tool.version != "unknown"]
    if len({PLACE_OR_TIME.sub("", version) for version in versions}) > 1:
        return False
    if not one.sha256 or not other.sha256:
        return True  # It was the host's own, or an earlier Outlast wrote the result. Only its version is known.
    return one.sha256 == other.sha256 or one.path == other.path or one.from_suite == other.from_suite


def _describe(tool: Tested) -> str:
    digest = f", SHA-256 {tool.sha256[:12]}" if tool.sha256 else ""
    return f"{tool.path} (version {tool.version}{digest})"
