"""JSON Schemas as files for an editor."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from outlast.files import schema
from outlast.files.suite import Suite
from outlast.player.loading import vocabulary_for

KINDS = tuple(schema.MODELS)


def as_json(kind: str, *suites: Suite) -> str:
    """Return the schema of one kind of file. It knows the built-in steps and probes, and those of these suites."""
    return json.dumps(schema.of(kind, vocabulary_for(*suites)), indent=1) + "\n"


def write(folder: Path, kinds: Sequence[str], *suites: Suite) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind in kinds:
        (folder / f"{kind}.json").write_text(as_json(kind, *suites), encoding="utf-8")


def editor_settings(folder: Path, kinds: Sequence[str]) -> str:
    """Return the settings that point the YAML language server at the schemas in `folder`."""
    return json.dumps({"yaml.schemas": {f"{folder}/{kind}.json": schema.GLOBS[kind] for kind in kinds}}, indent=2)
