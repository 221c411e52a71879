"""Loading steps and probes: the built-in ones, and those in a suite's own Python files."""

from __future__ import annotations

import functools
import hashlib
import importlib.util
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

import outlast.player.promise_probes

# Importing these registers the built-ins. That must come before any suite is loaded, so that no suite owns them.
import outlast.probes
import outlast.steps  # noqa: F401
from outlast.context.vocabulary import registration
from outlast.errors import Invalid
from outlast.files import reader, suite
from outlast.files.calls import Vocabulary
from outlast.files.suite import Suite

IMPORTS_OUTLAST = re.compile(rb"^(from|import) outlast\b", re.MULTILINE)


@functools.cache
def vocabulary_for(*suites: Suite) -> Vocabulary:
    """The built-in steps and probes, and those of these suites. If two suites define a name, the first wins."""
    for home in suites:
        modules_of(home)
    definitions = registration.defined_by(None)
    for home in reversed(suites):
        definitions += registration.defined_by(home.root)
    return Vocabulary(definitions)


@functools.cache
def modules_of(home: Suite) -> list[ModuleType]:
    """Import each Python file under probes/ and fixtures/ that imports Outlast. The others belong to the tools."""
    paths = [*suite.files_below(home.root / "probes"), *suite.files_below(home.root / "fixtures")]
    with registration.defining_for(home.root):
        return [_import(path) for path in paths if path.suffix == ".py" and IMPORTS_OUTLAST.search(path.read_bytes())]


def _import(path: Path) -> ModuleType:
    name = f"outlast_suite_{path.stem}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
    if name in sys.modules:
        return sys.modules[name]
    specification = importlib.util.spec_from_file_location(name, path)
    assert specification and specification.loader
    module = importlib.util.module_from_spec(specification)
    sys.modules[name] = module
    try:
        specification.loader.exec_module(module)
    except Exception as error:
        del sys.modules[name]
        message = str(error) if isinstance(error, Invalid) else f"{type(error).__name__}: {error}"
        raise reader.problem(path, _line_of(error, path), message) from None
    return module


def _line_of(error: Exception, path: Path) -> int:
    """The line of this file at which the error was raised."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    if frames:
        return frames[-1].lineno or 1
    return getattr(error, "lineno", None) or 1
