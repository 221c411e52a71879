"""`make lint` refuses an import that goes against the layers. Each is planted in a copy of the source."""

import shutil
import sys
from pathlib import Path

import pytest
from support import ROOT

LINT_IMPORTS = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
LAYERS = "Imports run down the layers"
CYCLES = "No modules form a cycle"
AGENT = "The agent needs only the standard library"
DOCKER = "Reading files needs no Docker SDK"

PLANTED = {
    "upward": (LAYERS, {"reports/planted.py": "import outlast.cli"}),
    "lazy": (LAYERS, {"reports/planted.py": "def later():\n    import outlast.cli"}),
    "for type checking": (
        LAYERS,
        {"reports/planted.py": "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import outlast.cli"},
    ),
    "by way of the public names": (LAYERS, {"runtime/planted.py": "from outlast import Player"}),
    "from a probe to a step": (LAYERS, {"probes/planted.py": "import outlast.steps"}),
    "a module in no layer": (LAYERS, {"planted.py": ""}),
    "a cycle": (CYCLES, {"cli/one.py": "from . import two", "cli/two.py": "def later():\n    from . import one"}),
    "a cycle through a package": (
        CYCLES,
        {"cli/planted/__init__.py": "from .inner import NAME", "cli/planted/inner.py": "from . import OTHER"},
    ),
    "a library in the agent": (AGENT, {"agent/planted.py": "import yaml"}),
    "the Docker SDK in files": (DOCKER, {"files/planted.py": "from docker.errors import NotFound"}),
}


@pytest.mark.parametrize(("contract", "files"), PLANTED.values(), ids=PLANTED)
def test_a_planted_import_breaks_its_contract_and_no_other(cli, tmp_path, contract, files):
    for folder in ("src", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, text in files.items():
        path = tmp_path / "src/outlast" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    said = cli.execute(LINT_IMPORTS, code=1, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path / "src")})
    assert f"{contract} BROKEN" in said
    assert ", 1 broken" in said


def test_make_lint_checks_the_imports(cli):
    assert "lint-imports" in cli.execute(["make", "--dry-run", "lint"])


@pytest.mark.parametrize(("word", "unwanted"), [("validate", {"docker", "pytest"}), ("--help", {"docker", "pydantic"})])
def test_a_quick_command_imports_nothing_slow(cli, word, unwanted):
    said = cli.execute([sys.executable, "-X", "importtime", "-m", "outlast", word])
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines() if line.startswith("import time:")}
    assert "outlast.cli" in imported
    assert not imported & unwanted
