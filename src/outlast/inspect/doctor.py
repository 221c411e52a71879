"""Finding out which hosts work, what would fix the others, and which scenarios each would skip."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from outlast.context.tool import missing_program, with_docker_plugins
from outlast.errors import Inconclusive, Invalid, Skipped
from outlast.hosts import choice
from outlast.hosts.base_host import require
from outlast.hosts.disposable.host import systemd_problem
from outlast.hosts.docker import engine
from outlast.hosts.protocol import KERNEL_NEEDS, Backend, Host, HostRequest
from outlast.hosts.shared.facts import Facts
from outlast.hosts.shared.pool import Pool
from outlast.hosts.shared.ssh import SshHost
from outlast.hosts.vm.host import VmBackend, why_no_engine
from outlast.inspect import runner_checks
from outlast.inspect.runner_checks import Check
from outlast.player import selection, stage
from outlast.player.job import Job

BUILT_IN_HOSTS = tuple(name for name in choice.NAMES if name != "auto")


@dataclass(frozen=True, kw_only=True)
class DoctorSettings:
    host: str = "auto"  # With `auto`, every built-in kind of host is examined.
    kernel: str | None = None
    inventory: str | None = None
    allow: Sequence[str] = ()
    tool: str | None = None
    suites: Sequence[str] = ()


@dataclass(frozen=True)
class Forecast:
    """What a host would do with the selected scenarios."""

    selected: int
    skipped: dict[str, list[str]]

    @property
    def would_run(self) -> int:
        return self.selected - sum(len(ids) for ids in self.skipped.values())


@dataclass(frozen=True)
class WorkingHost:
    name: str
    facts: dict[str, str]
    offers: frozenset[str]
    forecast: Forecast | Invalid  # If the scenarios could not be loaded, this is the error.
    checks: Sequence[Check] = ()  # A runner's set-up is checked line by line.

    @property
    def is_ready(self) -> bool:
        return all(check.state != "problem" for check in self.checks)


@dataclass(frozen=True)
class BrokenHost:
    name: str
    problem: str


@dataclass(frozen=True)
class UntriedHost:
    """It has all that it needs. It takes a while to start, and `auto` has another to take."""

    name: str
    kernel: str | None


HostReport = WorkingHost | BrokenHost | UntriedHost


@dataclass(frozen=True)
class DoctorOutcome:
    hosts: list[HostReport]
    healthy: bool  # `auto` has a host to take, or every host that was named works.
    auto_takes: str | None = None


def doctor(settings: DoctorSettings, on_host: Callable[[HostReport], None] | None = None) -> DoctorOutcome:
    """Examine each host, and pass its report to `on_host` as soon as it is ready.

    A host is really started, and a runner is really reached. No lease is taken and no scenario runs.
    """
    reports = []
    for report in _examine_all(settings):
        reports.append(report)
        if on_host:
            on_host(report)
    working = [report for report in reports if isinstance(report, WorkingHost) and report.is_ready]
    if settings.host != "auto":
        return DoctorOutcome(reports, healthy=len(working) == len(reports))
    if any(report.name in choice.DISPOSABLE for report in working):
        return DoctorOutcome(reports, healthy=True, auto_takes=choice.choose("auto", kernel=settings.kernel).name)
    return DoctorOutcome(reports, healthy=False)


def _examine_all(settings: DoctorSettings) -> Iterator[HostReport]:
    names = BUILT_IN_HOSTS if settings.host == "auto" else (settings.host,)
    has_a_disposable_host = False
    for name in names:
        kernel = settings.kernel if name in ("vm", settings.host) else None
        backend = choice.choose(name, settings.inventory, settings.allow, kernel=kernel)
        if isinstance(backend, VmBackend) and has_a_disposable_host and not backend.problem():
            yield UntriedHost(name, backend.kernel)
            continue
        members = backend.members if isinstance(backend, Pool) else {backend.name: backend.name}
        for key, shown_name in members.items():
            report: HostReport
            try:
                with _opened(backend, key) as host:
                    report = _examine(shown_name, backend, host, settings)
            except Exception as error:
                report = BrokenHost(shown_name, engine.explain(error))
            has_a_disposable_host |= isinstance(report, WorkingHost)
            yield report


@contextlib.contextmanager
def _opened(backend: Backend, key: str) -> Iterator[Host]:
    """Start a host of this back end or, for a pool, connect to the runner that has this key."""
    if isinstance(backend, Pool):
        with contextlib.closing(backend.connect(key, HostRequest())) as runner:
            runner.measure()
            yield runner
        return
    if problem := backend.problem():  # type: ignore[attr-defined]
        raise Inconclusive(problem)
    with contextlib.closing(backend.open(frozenset(), HostRequest())) as host:
        yield host


def _examine(name: str, backend: Backend, host: Host, settings: DoctorSettings) -> WorkingHost:
    if isinstance(host, SshHost):
        forecast = _forecast(backend, host, host.offers, settings)
        return WorkingHost(name, host.facts.described(), host.offers, forecast, runner_checks.check(host))
    if host.shared:
        facts = Facts.of(host)
        described, offers = facts.described(), host.offers | facts.offers
    else:
        # A disposable host does not offer this machine's hardware or network, so only its engine is of interest.
        offers = host.offers | {"daemon-tracing"}
        if host.kernel:  # Docker takes long to start in a guest.
            described, offers = {"kernel": host.kernel, "Docker": why_no_engine() or "installed"}, offers | KERNEL_NEEDS
        else:
            described = {"Docker": Facts.of(host).docker}
        if problem := systemd_problem():
            described["systemd"] = f"cannot boot, because {problem}"
        else:
            offers |= {"systemd"}
    return WorkingHost(name, described, offers, _forecast(backend, host, offers, settings))


def _forecast(backend: Backend, host: Host, offers: frozenset[str], settings: DoctorSettings) -> Forecast | Invalid:
    try:
        scenarios = selection.select([], settings.tool, settings.suites)
    except Invalid as error:
        return error
    skipped: dict[str, list[str]] = {}
    for scenario in scenarios:
        if reason := _reason_to_skip(Job(scenario), backend, host, offers):
            skipped.setdefault(reason, []).append(scenario.id)
    return Forecast(len(scenarios), skipped)


def _reason_to_skip(job: Job, backend: Backend, host: Host, offers: frozenset[str]) -> str | None:
    if reason := stage.unmet_here(job, backend):
        return reason
    try:
        require(host.name, offers, stage.host_needs(job))
    except Skipped as skip:
        return str(skip)
    if (
        isinstance(job.program, str)
        and not job.scenario.profile.file.setup
        and not host.agent.which(job.program, with_docker_plugins(host.path))
    ):
        return missing_program(job.program)
    return None
