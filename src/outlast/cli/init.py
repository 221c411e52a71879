"""`outlast init`: a new suite, made from the bundled one."""

from __future__ import annotations

import argparse
import json
import re
import shlex
from pathlib import Path

import yaml

from outlast.cli.schema import settings
from outlast.errors import Invalid
from outlast.files import schema, suite
from outlast.runner.loading import vocabulary_for
from outlast.runner.scenario import Scenario, load_catalogue

EXAMPLE = "boxctl"
STORIES = ("post-reboot-recovery", "real-reboot-recovery")
EXTRAS = (".gitignore", ".vscode/settings.json")  # left alone if they are there
Files = dict[str, bytes]


def main(arguments: argparse.Namespace) -> int:
    folder, tool, bundled = Path(arguments.folder), arguments.tool or EXAMPLE, suite.Suite(suite.bundled())
    if not re.fullmatch(r"\w[\w.-]*", tool):
        raise Invalid(f"'{tool}' is not a tool's name; use letters, digits, dots and dashes")
    known = tool in bundled.profiles()
    files = _bundled(bundled, tool, whole=bool(arguments.tool)) if known else _new(bundled, tool)
    files |= _layout(bundled)
    if taken := [name for name in files if name not in EXTRAS and _differs(folder / name, files[name])]:
        raise Invalid(f"{folder / taken[0]} is already there, so nothing was written")
    for name, content in files.items():
        if not (path := folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            path.chmod(path.stat().st_mode | 0o111 * content.startswith(b"#!"))
    advice = "" if known else f"edit fixtures/{tool}/tool.yaml, then "
    enter = "" if folder == Path() else f"cd {shlex.quote(str(folder))}, "
    print(f"wrote a suite for {tool} in {folder}\nnext: {enter}{advice}outlast run")
    return 0


def _differs(path: Path, content: bytes) -> bool:
    return path.exists() and (not path.is_file() or path.read_bytes() != content)


def _copies(bundled: suite.Suite, paths: list[Path]) -> Files:
    return {str(path.relative_to(bundled.root)): path.read_bytes() for path in paths}


def _bundled(bundled: suite.Suite, tool: str, whole: bool) -> Files:
    """Unless `whole`, only the tool-neutral scenarios. The contracts are not copied: they come with Outlast."""
    catalogue = load_catalogue(bundled.root / "scenarios" / f"{tool}.yaml")
    neutral = [bundled.root / "manifests", bundled.root / "manifests" / "contracts"]
    scenarios = [one for one in catalogue.scenarios if whole or one.story.parent in neutral]
    paths = [*suite.files_below(bundled.profiles()[tool].parent), *(one.story for one in scenarios)]
    paths += [path for path in suite.files_below(bundled.root / "probes") if any(one.test for one in scenarios)]
    files = _copies(bundled, [path for path in paths if path not in suite.contracts().values()])
    text = catalogue.place.path.read_text() if whole else _catalogue(tool, list(map(_entry, scenarios)))
    return files | {f"scenarios/{tool}.yaml": text.encode()}


def _entry(scenario: Scenario) -> dict[str, object]:
    return scenario.listing.model_dump(by_alias=True, exclude_unset=True)


def _new(bundled: suite.Suite, tool: str) -> Files:
    profile = (Path(__file__).parents[1] / "templates" / "tool.yaml").read_text().replace("TOOL", tool)
    entries: list[dict[str, object]] = [{"manifest": name, "suites": ["pr", "nightly"]} for name in STORIES]
    entries += [{"manifest": name, "suites": ["nightly"]} for name in suite.contracts()]
    files = {
        f"fixtures/{tool}/tool.yaml": profile.encode(),
        f"scenarios/{tool}.yaml": _catalogue(tool, entries).encode(),
    }
    return files | _copies(bundled, [bundled.manifest(name, tool) for name in STORIES])


def _catalogue(tool: str, entries: list[dict[str, object]]) -> str:
    document = {"version": 1, "tool": tool, "irrelevant": ["docs/**", "**/*.md"], "scenarios": entries}
    head = "# A manifest that is not under manifests/ is one of the standard contracts, which come with Outlast.\n"
    return head + yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=120)


def _layout(bundled: suite.Suite) -> Files:
    texts = {
        ".gitignore": "__pycache__/\n/reports/*\n!/reports/README.md\n",
        "reports/README.md": "Each run writes a folder here, and `latest` points at the newest.\n",
        "probes/README.md": "A Python file here that imports `outlast` can add probes and steps to this suite.\n",
        ".vscode/settings.json": settings(Path(".outlast"), list(schema.MODELS)) + "\n",
        **{
            f".outlast/{kind}.json": json.dumps(schema.of(kind, vocabulary_for()), indent=1) + "\n"
            for kind in schema.MODELS
        },
    }
    return {name: text.encode() for name, text in texts.items()} | _copies(bundled, [bundled.root / "conftest.py"])
