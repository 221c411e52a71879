"""Turning the flags that several commands share into settings."""

from __future__ import annotations

import argparse

from outlast.run.settings import Execution, Selection


def selection_from(arguments: argparse.Namespace) -> Selection:
    return Selection(targets=arguments.targets, tool=arguments.tool, suites=arguments.suite)


def execution_from(arguments: argparse.Namespace) -> Execution:
    return Execution(
        host=arguments.host,
        inventory=arguments.inventory,
        allow=arguments.allow,
        workers=arguments.workers,
        reports=arguments.reports,
    )
