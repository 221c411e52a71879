"""pyproject.toml names each package that Outlast imports, and the lowest version that it allows really works."""

import importlib.metadata
import json
import re
import shutil
import subprocess
import sys
import tomllib

import grimp
import pytest
from support import ROOT, assert_reports_agree

UV = [sys.executable, "-m", "uv", "--quiet"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
FLOORS = dict(requirement.partition(",")[0].split(">=") for requirement in PROJECT["dependencies"])


def normal_name(distribution):
    return re.sub(r"[-_.]+", "-", distribution).lower()


def test_each_imported_package_is_declared():
    graph = grimp.build_graph("outlast", include_external_packages=True, cache_dir=None)
    imported = {module.partition(".")[0] for module in graph.modules} - {"outlast", *sys.stdlib_module_names}
    assert "pydantic" in imported
    providers = importlib.metadata.packages_distributions()
    undeclared = {
        package: sorted(graph.find_modules_that_directly_import(package))
        for package in imported
        if not any(normal_name(distribution) in FLOORS for distribution in providers.get(package, []))
    }
    assert undeclared == {}


def install_lowest_versions(venv):
    """Make a virtual environment with Outlast and the lowest version of each dependency that has a wheel."""
    python = ["--python", venv / "bin/python"]
    lowest = ["--resolution", "lowest-direct", "--only-binary", ":all:", *PROJECT["dependencies"]]
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*UV, "pip", "install", *python, *lowest], check=True)
    subprocess.run([*UV, "pip", "install", *python, "--no-deps", ROOT], check=True)
    listed = subprocess.run([*UV, "pip", "list", *python, "--format", "json"], check=True, capture_output=True)
    return {normal_name(package["name"]): package["version"] for package in json.loads(listed.stdout)}


def release(version):
    return re.sub(r"(\.0)+$", "", version)


@pytest.mark.full
def test_the_lowest_declared_versions_run_scenarios_with_every_report(cli, engine, tmp_path):
    installed = install_lowest_versions(tmp_path / "venv")
    # A newer Python has no wheels of some of the floors, and gets the first versions that support it.
    if sys.version_info[:2] == (3, 11):
        assert {name: release(installed[name]) for name in FLOORS} == {name: release(FLOORS[name]) for name in FLOORS}
    outlast = tmp_path / "venv/bin/outlast"
    run = [outlast, "run", "--reports", cli.reports]
    assert cli.execute([outlast, "validate"]).startswith("valid: ")
    assert "boxctl/survives-reboot" in cli.execute([outlast, "list"])
    cli.execute([outlast, "schema", "--out", tmp_path / "schemas"])

    suite = shutil.copytree(ROOT / "tests/stored/1/suite", tmp_path / "suite")
    assert "1 failed, 1 inconclusive, 2 passed" in cli.execute([*run, "-n", "2"], code=1, cwd=suite)
    assert_reports_agree(cli)

    # Only the container host uses testcontainers.
    on_container = [*run, "boxctl/real-reboot-recovery", "--host", "container"]
    assert "passed: 1 passed" in cli.execute(on_container, env={"DOCKER_HOST": engine})
    assert_reports_agree(cli)
