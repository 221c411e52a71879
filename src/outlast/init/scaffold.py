"""Writing a new suite, which is made from the bundled one."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from outlast import interrupts
from outlast.ci import origin, workflows
from outlast.errors import Invalid
from outlast.files import suite
from outlast.files.suite import Suite
from outlast.init import schemas
from outlast.init.draft import Commands, draft
from outlast.init.draft.typed_secrets import TypedSecrets
from outlast.player.contracts import features_of, fits_a_plain_tool
from outlast.player.scenario import Scenario, contracts_for, load_catalogue, load_profile
from outlast.reports.checkout import git
from outlast.run.listener import Listener
from outlast.run.settings import Execution

EXAMPLE_TOOL = "boxctl"
STARTER_MANIFESTS = ("post-reboot-recovery", "real-reboot-recovery")
PR_CONTRACTS = ("survives-reboot", "status-changes-nothing", "destroy-leaves-nothing")
IRRELEVANT = ["docs/**", "**/*.md"]
PROFILE_TEMPLATE = Path(__file__).parents[1] / "templates" / "tool.yaml"
# A project may well have its own version of these, which is then left as it is.
OPTIONAL_FILES = (".gitignore", ".vscode/settings.json")

Files = dict[str, bytes]  # The content of each file, by its path from the suite's root.
Undo = contextlib.ExitStack[bool | None]


@dataclass(frozen=True, kw_only=True)
class InitSettings:
    folder: Path = Path()
    tool: str | None = None  # This is a bundled profile or a new tool. Without it, a worked example is written.
    commands: Commands | None = None  # With these, the tool's profile is drafted by watching it.
    execution: Execution = Execution()
    ci: Literal["github"] | None = None  # With this, workflows are written at the top of the repository too.
    build_command: str | None = None  # The workflows run this at the top of the repository.
    hardware: bool = False  # If true, the workflows include one for self-hosted runners.


@dataclass(frozen=True)
class NewSuite:
    folder: Path
    tool: str
    profile_to_edit: Path | None  # For a new tool, this is its unfinished profile, relative to `folder`.
    draft: str | None = None
    secrets: Sequence[str] = ()  # The drafted profile needs these variables.
    was_there: bool = False  # If true, the suite was there already, and only got workflows.
    ci_files: Sequence[Path] = ()


def init(settings: InitSettings, listener: Listener | None = None) -> NewSuite:
    """Write the suite, and any workflows. If that would replace a file, write nothing and raise Invalid.

    After an error or an interrupt, whatever had been written is removed.
    """
    undo = Undo()
    try:
        return _write_all(settings, listener, undo)
    except BaseException:
        with interrupts.deferred():
            undo.close()
        raise


def _write_all(settings: InitSettings, listener: Listener | None, undo: Undo) -> NewSuite:
    if not settings.ci:
        if settings.build_command is not None:
            raise Invalid("--build-command is for the workflows, so give --ci github too")
        if settings.hardware:
            raise Invalid("--hardware is for the workflows, so give --ci github too")
        return _write_suite(settings, listener, undo)

    declared = tuple(settings.commands.secrets) if settings.commands else ()
    if TypedSecrets(settings.tool or EXAMPLE_TOOL, declared).are_in(settings.build_command or ""):
        raise Invalid("--build-command has a secret in it, and is written into the workflows; use a variable there")
    repository = _repository_around(settings.folder)
    outlast = origin.find()
    home = Suite(Path(os.path.abspath(settings.folder)))
    has_tool = not settings.tool or settings.tool in home.profiles()
    if home.catalogues() and has_tool and not settings.commands:
        new_suite = NewSuite(settings.folder, ", ".join(home.profiles()), profile_to_edit=None, was_there=True)
    else:
        paths = workflows.paths(settings.hardware).values()
        _refuse_to_replace(repository, dict.fromkeys(paths, b"\0") | outlast.files)
        new_suite = _write_suite(settings, listener, undo)
    project = _project(settings, home, repository, outlast.source)
    files = {name: text.encode() for name, text in workflows.render(project).items()} | outlast.files
    _write(repository, files, undo)
    return dataclasses.replace(new_suite, ci_files=[repository / name for name in files])


def _repository_around(folder: Path) -> Path:
    existing = next(place for place in (folder.resolve(), *folder.resolve().parents) if place.is_dir())
    try:
        return Path(git(existing, "rev-parse", "--show-toplevel"))
    except Invalid as error:
        problem = f"--ci github writes at the top of a git repository, and found none at {folder}"
        raise Invalid(f"{problem}: {error}") from None


def _project(settings: InitSettings, home: Suite, repository: Path, source: str) -> workflows.Project:
    scenarios = [scenario for path in home.catalogues() for scenario in load_catalogue(path).scenarios]
    hosted = [scenario for scenario in scenarios if not workflows.needs_hardware(scenario)]
    uses_network = any("network" in scenario.needs for scenario in hosted)
    return workflows.Project(
        source=source,
        lock=origin.LOCK,
        suite_folder=os.path.relpath(home.root.resolve(), repository),
        build_command=(settings.build_command or "").strip(),
        allow=["network"] if uses_network else [],
        secrets=workflows.secrets_of(scenarios),
        swept_tools=workflows.tools_to_sweep(scenarios),
        needs_hardware=not hosted,
        has_hardware_workflow=settings.hardware,
    )


def _write_suite(settings: InitSettings, listener: Listener | None, undo: Undo) -> NewSuite:
    tool = settings.tool or EXAMPLE_TOOL
    if not re.fullmatch(r"\w[\w.-]*", tool):
        raise Invalid(f"'{tool}' is not a tool's name; use letters, digits, dots and dashes")
    bundled = Suite(suite.bundled())
    if settings.commands:
        return _draft_a_suite(settings, settings.commands, bundled, listener or Listener(), undo)
    profile_to_edit = None
    if not settings.tool:
        files = _files_for_example(bundled)
    elif tool in bundled.profiles():
        files = _files_for_bundled_tool(bundled, tool)
    else:
        profile_to_edit = Path("fixtures", tool, "tool.yaml")
        files = _files_for_new_tool(bundled, tool, profile_to_edit)
    _write(settings.folder, files | _common_files(bundled), undo)
    return NewSuite(settings.folder, tool, profile_to_edit)


def _draft_a_suite(
    settings: InitSettings, commands: Commands, bundled: Suite, listener: Listener, undo: Undo
) -> NewSuite:
    folder, tool = settings.folder, settings.tool
    if not tool:
        raise Invalid("to draft a profile, give the tool a name with --tool")
    profile = f"fixtures/{tool}/tool.yaml"
    common = _common_files(bundled)
    _refuse_to_replace(folder, common | {profile: b"", _catalogue_name(tool): b""})
    drafted = draft(tool, commands, (folder / profile).parent, settings.execution, listener)
    _write(folder, {profile: drafted.text.encode()} | common, undo)
    path = (folder / profile).absolute()
    features = features_of(load_profile(path)) - {"a daemon"}
    features.update(["a daemon"] if drafted.has_a_daemon else [])
    contracts = [scenario.source.stem for scenario in contracts_for(path, listed=[], features=features)]
    entries: list[dict[str, object]] = [
        {"manifest": name, "suites": ["pr", "nightly"] if name in PR_CONTRACTS else ["nightly"]} for name in contracts
    ]
    _write(folder, _catalogue(tool, entries), undo)
    return NewSuite(folder, tool, profile_to_edit=None, draft=drafted.text, secrets=drafted.secrets)


def _refuse_to_replace(folder: Path, files: Files) -> None:
    for name, content in files.items():
        if name not in OPTIONAL_FILES and _holds_something_else(folder / name, content):
            raise Invalid(f"{folder / name} is already there, so nothing was written")


def _write(folder: Path, files: Files, undo: Undo) -> None:
    _refuse_to_replace(folder, files)
    for name, content in files.items():
        path = folder / name
        if path.exists():
            continue
        for parent in reversed(path.parents):
            if not parent.exists():
                undo.callback(_remove_if_empty, parent)
                parent.mkdir()
        undo.callback(path.unlink, missing_ok=True)
        path.write_bytes(content)
        if content.startswith(b"#!"):
            path.chmod(path.stat().st_mode | 0o111)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _holds_something_else(path: Path, content: bytes) -> bool:
    return path.exists() and (not path.is_file() or path.read_bytes() != content)


def _files_for_example(bundled: Suite) -> Files:
    """The worked example has only the scenarios that would fit any tool."""
    neutral_folders = (bundled.root / "manifests", bundled.root / "manifests" / "contracts")
    catalogue = load_catalogue(bundled.root / _catalogue_name(EXAMPLE_TOOL))
    scenarios = [scenario for scenario in catalogue.scenarios if scenario.source.parent in neutral_folders]
    entries = [scenario.listing.model_dump(by_alias=True, exclude_unset=True) for scenario in scenarios]
    return _files_used_by(bundled, EXAMPLE_TOOL, scenarios) | _catalogue(EXAMPLE_TOOL, entries)


def _files_for_bundled_tool(bundled: Suite, tool: str) -> Files:
    path = bundled.root / _catalogue_name(tool)
    catalogue = load_catalogue(path)
    document = _yaml().load(path)
    if not any("pr" in scenario.listing.suites for scenario in catalogue.scenarios):
        for scenario, entry in zip(catalogue.scenarios, document["scenarios"], strict=True):
            _put_in_usual_suites(scenario, entry)
    if not catalogue.file.irrelevant:
        document.insert(list(document).index("scenarios"), "irrelevant", _on_one_line(IRRELEVANT))
    return _files_used_by(bundled, tool, catalogue.scenarios) | {_catalogue_name(tool): _dumped(document)}


def _put_in_usual_suites(scenario: Scenario, entry: dict[str, Any]) -> None:
    """Here another project's tool is optional, and outside `pr` and `nightly`. In its own repository it gates.

    What needs hardware stays optional, because a pull request gets no self-hosted runner.
    """
    if workflows.needs_hardware(scenario):
        added = ["pr"]
    else:
        is_slow = scenario.is_standard_contract and scenario.source.stem not in PR_CONTRACTS
        added = ["nightly"] if is_slow else ["pr", "nightly"]
        entry.pop("optional", None)
    entry["suites"] = _on_one_line([*added, *scenario.listing.suites])


def _files_for_new_tool(bundled: Suite, tool: str, profile: Path) -> Files:
    entries: list[dict[str, object]] = [{"manifest": name, "suites": ["pr", "nightly"]} for name in STARTER_MANIFESTS]
    entries += [
        {"manifest": name, "suites": ["nightly"]} for name, path in suite.contracts().items() if fits_a_plain_tool(path)
    ]
    files = {str(profile): PROFILE_TEMPLATE.read_text().replace("TOOL", tool).encode()}
    files |= _catalogue(tool, entries)
    return files | _copies(bundled, [bundled.manifest(name, tool) for name in STARTER_MANIFESTS])


def _files_used_by(bundled: Suite, tool: str, scenarios: list[Scenario]) -> Files:
    """The standard contracts are not copied, because they come with Outlast."""
    profile = load_profile(bundled.profiles()[tool])
    # A profile may borrow a program from another fixture, and that program may need the files beside it.
    folders = {profile.folder, *(path.parent for path in profile.own_programs)}
    paths = [path for folder in sorted(folders) for path in suite.files_below(folder)]
    paths += [scenario.source for scenario in scenarios if scenario.source not in suite.contracts().values()]
    if any(scenario.test for scenario in scenarios):
        paths += suite.files_below(bundled.root / "probes")
    return _copies(bundled, paths)


def _common_files(bundled: Suite) -> Files:
    texts = {
        ".gitignore": "__pycache__/\n/reports/*\n!/reports/README.md\n",
        "reports/README.md": "Each run writes a folder here, and `latest` points at the newest.\n",
        "probes/README.md": "A Python file here that imports `outlast` can add probes and steps to this suite.\n",
        ".vscode/settings.json": schemas.editor_settings(Path(".outlast"), schemas.KINDS) + "\n",
    }
    for kind in schemas.KINDS:
        texts[f".outlast/{kind}.json"] = schemas.as_json(kind)
    return {name: text.encode() for name, text in texts.items()} | _copies(bundled, [bundled.root / "conftest.py"])


def _copies(bundled: Suite, paths: Iterable[Path]) -> Files:
    return {str(path.relative_to(bundled.root)): path.read_bytes() for path in paths}


def _catalogue_name(tool: str) -> str:
    return f"scenarios/{tool}.yaml"


def _catalogue(tool: str, entries: list[dict[str, object]]) -> Files:
    """Its list comes last, and is indented like that of every other catalogue, so the same line can be added to any."""
    lines = [CommentedMap(entry) for entry in entries]
    for line in lines:
        line.fa.set_flow_style()
    document = {"version": 1, "tool": tool, "irrelevant": _on_one_line(IRRELEVANT), "scenarios": lines}
    text = "# A manifest that is not under manifests/ is one of the standard contracts, which come with Outlast.\n"
    return {_catalogue_name(tool): text.encode() + _dumped(document)}


def _yaml() -> YAML:
    """It keeps the comments and the quotes of a catalogue that is edited."""
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = sys.maxsize
    editor.indent(sequence=4, offset=2)
    return editor


def _dumped(document: object) -> bytes:
    buffer = io.BytesIO()
    _yaml().dump(document, buffer)
    return buffer.getvalue()


def _on_one_line(items: list[str]) -> CommentedSeq:
    line = CommentedSeq(items)
    line.fa.set_flow_style()
    return line
