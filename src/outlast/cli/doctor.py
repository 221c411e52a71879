"""`outlast doctor`."""

from __future__ import annotations

import argparse

from outlast.cli.settings import settings_from
from outlast.errors import Invalid
from outlast.inspect.doctor import BrokenHost, DoctorSettings, Forecast, HostReport, UntriedHost, doctor
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import text


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments, DoctorSettings, suites=arguments.suite)
    outcome = doctor(settings, on_host=_print_host)
    if settings.host == "auto":
        print(f"auto takes: {outcome.auto_takes}" if outcome.auto_takes else "auto has no host to take")
    return EXIT_CODES["passed" if outcome.healthy else "inconclusive"]


def _print_host(report: HostReport) -> None:
    if isinstance(report, BrokenHost):
        print(text.safe(f"{report.name}: does not work: {report.problem}"))
        return
    if isinstance(report, UntriedHost):
        print(text.safe(f"{report.name}: has {report.kernel}; `outlast doctor --host {report.name}` starts it"))
        return
    lines = [f"{report.name}: {'works' if report.is_ready else 'is not ready'}"]
    lines += [f"{fact}: {value}" for fact, value in report.facts.items()]
    lines += [f"{check.state}: {check.subject}: {check.words}" for check in report.checks]
    lines.append(f"offers: {', '.join(sorted(report.offers))}")
    lines += _describe_forecast(report.forecast)
    print(text.safe("\n  ".join(lines)))


def _describe_forecast(forecast: Forecast | Invalid) -> list[str]:
    if isinstance(forecast, Invalid):
        return [f"cannot tell what would be skipped: {forecast}"]
    lines = [f"would run {forecast.would_run} of {forecast.selected} scenarios"]
    lines += [f"would skip {', '.join(ids)}: {reason}" for reason, ids in forecast.skipped.items()]
    return lines
