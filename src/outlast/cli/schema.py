"""`outlast schema`."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from outlast.files import schema, suite
from outlast.runner.loading import vocabulary_for


def main(arguments: argparse.Namespace) -> int:
    if not arguments.out:
        print(json.dumps(schema.of(arguments.kind or "manifest", vocabulary_for(suite.here())), indent=1))
        return 0
    folder, kinds = Path(arguments.out), [arguments.kind] if arguments.kind else list(schema.MODELS)
    folder.mkdir(parents=True, exist_ok=True)
    for kind in kinds:
        (folder / f"{kind}.json").write_text(
            json.dumps(schema.of(kind, vocabulary_for(suite.here())), indent=1) + "\n", encoding="utf-8"
        )
    print(f"wrote {len(kinds)} in {folder}. For an editor's YAML language server, set:\n{settings(folder, kinds)}")
    return 0


def settings(folder: Path, kinds: list[str]) -> str:
    return json.dumps({"yaml.schemas": {f"{folder}/{kind}.json": schema.GLOBS[kind] for kind in kinds}}, indent=2)
