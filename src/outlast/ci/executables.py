"""Whether the shards of a plan have all tested the same tool."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass

from outlast.model.results import Result

# Two builds of one commit may differ in where and when they say that they were made.
PLACE_OR_TIME = re.compile(r"(?<!\w)/\S+|\d{4}-\d\d-\d\d|\d\d:\d\d(:[\d.]+)?")


@dataclass(frozen=True)
class _Executable:
    path: str
    version: str | None
    sha256: str | None
    from_suite: str | None

    def is_the_same_as(self, other: _Executable) -> bool:
        """A build is seldom the same byte for byte, so one that lies in the same place counts as the same too."""
        if len({PLACE_OR_TIME.sub("", version) for version in (self.version, other.version) if version}) > 1:
            return False
        if not self.sha256 or not other.sha256:
            return True  # It was the host's own, or an earlier Outlast wrote the result. Only its version is known.
        return self.sha256 == other.sha256 or self.path == other.path or self.from_suite == other.from_suite

    def __str__(self) -> str:
        digest = f", SHA-256 {self.sha256[:12]}" if self.sha256 else ""
        return f"{self.path} (version {self.version or 'unknown'}{digest})"


def differences(results: list[Result]) -> list[str]:
    """Return a sentence for each tool that was tested in more than one executable."""
    sentences = []
    for name, executables in _by_tool(results).items():
        for one, other in itertools.combinations(dict.fromkeys(executables), 2):
            if not one.is_the_same_as(other):
                sentences.append(f"the results for {name} are from different executables: {one} and {other}")
                break
    return sentences


def _by_tool(results: list[Result]) -> dict[str, list[_Executable]]:
    found: dict[str, list[_Executable]] = {}
    for result in results:
        tool, fingerprint = result.tool, result.fingerprint
        if tool and tool.path:
            version = None if tool.version == "unknown" else tool.version
            sha256, from_suite = (fingerprint.sha256, fingerprint.from_suite) if fingerprint else (None, None)
            found.setdefault(tool.name, []).append(_Executable(tool.path, version, sha256, from_suite))
    return found
