"""`outlast doctor`: which hosts work, what fixes those that do not, and what would be skipped."""

from __future__ import annotations

import argparse
import contextlib
import sys

from outlast.errors import Inconclusive, Invalid, Skipped
from outlast.hosts import choice, engine
from outlast.hosts.base import require
from outlast.hosts.facts import Facts
from outlast.hosts.pool import Pool
from outlast.hosts.protocol import Backend, Host, HostFiles
from outlast.reports import text
from outlast.runner import selection, stage
from outlast.runner.job import Job
from outlast.runtime.tool import missing_program


def main(arguments: argparse.Namespace) -> int:
    if sys.platform != "linux":
        raise Inconclusive("Outlast's hosts need Linux")
    names = [arguments.host] if arguments.host != "auto" else choice.NAMES[1:]
    working = []
    for backend in (choice.choose(name, arguments.inventory, arguments.allow) for name in names):
        for key in backend.members if isinstance(backend, Pool) else [backend.name]:
            working.append(_examine(backend, key, arguments))
    if arguments.host == "auto":
        print(f"auto takes: {choice.choose('auto').name}" if any(working[:2]) else "auto has no host to take")
        return 0 if any(working[:2]) else 3
    return 0 if all(working) else 3


def _examine(backend: Backend, key: str, arguments: argparse.Namespace) -> bool:
    """A host is really started, or a runner really reached. No lease is taken, and no scenario runs."""
    name = backend.members[key] if isinstance(backend, Pool) else key
    try:
        with contextlib.ExitStack() as stack:
            host: Host
            if isinstance(backend, Pool):
                host = stack.enter_context(contextlib.closing(runner := backend.connect(key, HostFiles())))
                runner.measure()
            elif problem := backend.problem():  # type: ignore[attr-defined]
                raise Inconclusive(problem)
            else:
                host = stack.enter_context(contextlib.closing(backend.open(frozenset(), HostFiles())))
            facts = Facts.measure(host.agent, host.docker, host.path)
            offers = host.offers | facts.offers if host.shared else host.offers
            lines = [f"{fact}: {value}" for fact, value in facts.described().items() if host.shared or fact == "Docker"]
            lines += [f"offers: {', '.join(sorted(offers))}", *_skips(backend, host, offers, arguments)]
    except Exception as error:
        print(text.safe(f"{name}: does not work: {engine.explain(error)}"))
        return False
    print(text.safe("\n  ".join([f"{name}: works", *lines])))
    return True


def _skips(backend: Backend, host: Host, offers: frozenset[str], arguments: argparse.Namespace) -> list[str]:
    try:
        scenarios = selection.select([], arguments.tool, arguments.suite)
    except Invalid as error:
        return [f"cannot tell what would be skipped: {error}"]
    skipped: dict[str, list[str]] = {}
    for scenario in scenarios:
        job = Job(scenario)
        try:
            if reason := stage.unmet_here(job, backend):
                raise Skipped(reason)
            require(host.name, offers, stage.host_needs(job))
            if isinstance(job.program, str) and not host.agent.call("which", program=job.program, path=host.path):
                raise Skipped(missing_program(job.program))
        except Skipped as skip:
            skipped.setdefault(str(skip), []).append(scenario.id)
    lines = [f"would run {len(scenarios) - sum(map(len, skipped.values()))} of {len(scenarios)} scenarios"]
    return lines + [f"would skip {', '.join(ids)}: {reason}" for reason, ids in skipped.items()]
