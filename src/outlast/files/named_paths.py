"""The files of this machine that a profile or a manifest names after `${{ fixture }}/`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from outlast.files import placeholders
from outlast.files.profile import Profile

FIXTURE_MARK = "\0"  # No path can contain this.
PATH_FROM_FIXTURE = re.compile(rf"{FIXTURE_MARK}/([^{FIXTURE_MARK}\n]*)")
END_OF_WORD = re.compile(r"""[\s"':;,)]""")


def from_fixture(data: object, profile: Profile) -> Iterator[Path]:
    """Yield what follows each `${{ fixture }}/`. A path may have spaces, so it counts both with and without them."""
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from from_fixture(item, profile)
    elif isinstance(data, str):
        for rest in PATH_FROM_FIXTURE.findall(placeholders.render(data, {"fixture": FIXTURE_MARK})):
            # Where a name is not known beforehand, the whole folder counts.
            known, *unknown = re.split(r"\$|\*|\?", rest, maxsplit=1)
            longest = os.path.dirname(known) if unknown and not END_OF_WORD.search(known) else known
            ends = [end.start() for end in END_OF_WORD.finditer(longest)]
            yield from (profile.local_path(longest[:end]) for end in (*ends, None))
