"""The records under tests/records/stored/, and what the judge is to say of each. Run this to make them anew."""

import fnmatch
import functools
import gzip
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml
from by_hand import verdict
from support import OUTLAST, ROOT, write

from outlast.model import record_files

FOLDER = ROOT / "tests/records"
# A tool may save its environment, and a record is to have nothing of the machine that made it.
PATH = f"{ROOT}/.tools/real/node_modules/.bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
LISTED = yaml.safe_load((FOLDER / "trials.yaml").read_text())


class Stored(NamedTuple):
    tool: str  # This may go on with "@" and a build.
    trial: str
    expected: list[str]

    def __str__(self):
        return f"{self.tool}.{self.trial}"

    @property
    def path(self):
        return FOLDER / "stored" / f"{self}.json.gz"

    def load(self):
        """Its record and baseline, which the caller may change."""
        return record_files.loads_with_baseline(_text_of(self.path))

    def is_expected(self, said):
        expected = self.expected
        if expected[-1:] == ["..."]:
            said, expected = said[: len(expected) - 1], expected[:-1]
        patterns = [pattern.replace("?", "[?]") for pattern in expected]
        return len(said) == len(patterns) and all(map(fnmatch.fnmatchcase, said, patterns))


ALL = [Stored(tool, *each) for tool, trials in LISTED["records"].items() for each in trials.items()]


@functools.cache
def _text_of(path):
    return gzip.decompress(path.read_bytes()).decode()


def manifest_of(steps):
    def made(name):
        return [{"tool": {"verb": "create", "name": name}}, {"put-data": {"name": name}}]

    phases = [{"name": "neighbour", "do": made("${{ name }}b")}]
    if not re.search('"(tool|verb)": "create"', json.dumps(steps)):
        phases.append({"name": "instance", "do": made("${{ name }}")})
    return {"version": 1, "phases": [*phases, {"name": "trial", "do": steps, "expect": ["promises"]}]}


def make(stored, folder):
    tool, _, build = stored.tool.partition("@")
    own = FOLDER / "tools" / tool / "tool.yaml"
    manifest = write(folder / f"{stored.trial}.yaml", json.dumps(manifest_of(LISTED["trials"][stored.trial])))
    words = ["run", manifest, "--tool", own if own.exists() else tool, *(["--build", build] if build else [])]
    argv = [*OUTLAST, *words, "--reports", folder / "reports"]
    output = subprocess.run(argv, cwd=ROOT, env={"PATH": PATH}, capture_output=True, text=True)
    records = sorted(folder.glob("reports/latest/scenarios/*/record-*.json"))
    if not records:
        return f"it left no record:\n{output.stdout}{output.stderr}"
    text = records[-1].read_text().replace(str(ROOT), "/suite")
    said = verdict(*record_files.loads_with_baseline(text))
    if not stored.is_expected(said):
        return f"the judge says {said}:\n{output.stdout}"
    stored.path.parent.mkdir(exist_ok=True)
    stored.path.write_bytes(gzip.compress(text.encode(), mtime=0))
    return None


def main(only):
    problems = 0
    for stored in (each for each in ALL if not only or any(fnmatch.fnmatchcase(str(each), f"{one}*") for one in only)):
        with tempfile.TemporaryDirectory() as folder:
            problem = make(stored, Path(folder))
        print(f"{stored}: {problem or 'stored'}", flush=True)
        problems += problem is not None
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
