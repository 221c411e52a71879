"""`outlast schema`."""

from __future__ import annotations

import argparse

from outlast.files import suite
from outlast.init import schemas


def main(arguments: argparse.Namespace) -> int:
    if not arguments.out:
        print(schemas.as_json(arguments.kind or "manifest", suite.here()), end="")
        return 0
    kinds = (arguments.kind,) if arguments.kind else schemas.KINDS
    schemas.write(arguments.out, kinds, suite.here())
    print(f"wrote {len(kinds)} in {arguments.out}. For an editor's YAML language server, set:")
    print(schemas.editor_settings(arguments.out, kinds))
    return 0
