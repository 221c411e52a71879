"""Turning flags into settings."""

from __future__ import annotations

import argparse
import inspect
from typing import TypeVar

from outlast.run.settings import Execution, Selection

Settings = TypeVar("Settings")


def settings_from(arguments: argparse.Namespace, kind: type[Settings], **others: object) -> Settings:
    """Give each field of this dataclass the value of the flag of its name, unless it is among `others`."""
    names = [name for name in inspect.signature(kind).parameters if name not in others]
    return kind(**{name: getattr(arguments, name) for name in names}, **others)


def selection_from(arguments: argparse.Namespace) -> Selection:
    return Selection(targets=arguments.targets, tool=arguments.tool, suites=arguments.suite)


def execution_from(arguments: argparse.Namespace) -> Execution:
    return settings_from(arguments, Execution)
