"""GitHub workflows for a repository that has a suite. Outlast's own, and its action, come from the same templates."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import yaml

from outlast.ci import sharding
from outlast.player.contracts import CONTRACT_VERBS
from outlast.player.scenario import Scenario
from outlast.player.stage import VARIABLE_NEED

TEMPLATES = Path(__file__).parents[1] / "templates" / "github"
FOLDER = ".github/workflows"
PREFIX = "outlast-"  # With this, the files' names do not clash with a repository's other workflows.
ARM_IMAGE = "ubuntu-24.04-arm"
NAMES = ("scenarios.yml", "pr.yml", "nightly.yml")
HARDWARE = "hardware.yml"


@dataclass(frozen=True, kw_only=True)
class Project:
    """What the workflows need to know about a repository."""

    source: str  # This is what `pip install` is given, at the repository's root, to install Outlast.
    lock: str  # This file, from the repository's root, has the versions of its dependencies.
    suite_folder: str = "."
    build_command: str | None = None
    allow: Sequence[str] = ()
    secrets: Sequence[str] = ()
    swept_tools: Sequence[str] = ()
    needs_hardware: bool = False  # If true, no scenario can run on GitHub's own runners.
    has_hardware_workflow: bool = False
    prefix: str = PREFIX

    @property
    def flags(self) -> str:
        return "".join(f" --allow {permission}" for permission in self.allow)


def paths(with_hardware: bool, prefix: str = PREFIX) -> dict[str, str]:
    """The path of each workflow from the repository's root, by the name of its template."""
    return {name: f"{FOLDER}/{prefix}{name}" for name in [*NAMES, *[HARDWARE] * with_hardware]}


def render(project: Project) -> dict[str, str]:
    """Return the text of each workflow, by its path from the repository's root."""
    wanted = paths(project.has_hardware_workflow, project.prefix)
    return {path: _environment().get_template(f"{name}.j2").render(project=project) for name, path in wanted.items()}


def render_action() -> str:
    return _environment().get_template("action.yml.j2").render()


def needs_hardware(scenario: Scenario) -> bool:
    return sharding.route(sorted(scenario.needs), [], {"aarch64": [ARM_IMAGE]}).self_hosted


def secrets_of(scenarios: list[Scenario]) -> list[str]:
    """GitHub keeps the names that start with GITHUB_ for itself."""
    names = {name for scenario in scenarios for name in scenario.profile.file.secrets}
    needs = {need for scenario in scenarios for need in scenario.needs}
    names |= {need.removeprefix(VARIABLE_NEED) for need in needs if need.startswith(VARIABLE_NEED)}
    return sorted(name for name in names if re.fullmatch(r"(?!GITHUB_)\w+", name, re.ASCII | re.IGNORECASE))


def tools_to_sweep(scenarios: list[Scenario]) -> list[str]:
    hosted = [scenario for scenario in scenarios if not needs_hardware(scenario) and "aarch64" not in scenario.needs]
    return sorted({scenario.tool for scenario in hosted if scenario.profile.file.verbs.keys() >= CONTRACT_VERBS})


@functools.cache
def _environment() -> jinja2.Environment:
    """Jinja's usual braces would clash with GitHub's expressions."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.globals["arm_image"] = ARM_IMAGE
    environment.filters["scalar"] = _scalar
    return environment


def _scalar(text: str) -> str:
    """Write any text as a YAML value of one line."""
    is_plain = re.fullmatch(r"[\w.$][\w./&=+$@{} -]*", text) and yaml.safe_load(text) == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)
