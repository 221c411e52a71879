"""`outlast validate`."""

from __future__ import annotations

import argparse

from outlast.inspect.validate import validate

PLURALS = {"catalogue": "catalogues", "inventory": "inventories", "manifest": "manifests", "profile": "profiles"}


def main(arguments: argparse.Namespace) -> int:
    counts = validate(arguments.paths, arguments.tool)
    parts = [f"{count} {kind if count == 1 else PLURALS[kind]}" for kind, count in sorted(counts.items())]
    print(f"valid: {', '.join(parts)}")
    return 0
