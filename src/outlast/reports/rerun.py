"""The command that runs one job again."""

from __future__ import annotations

import shlex

from outlast.files import reader, suite
from outlast.player.job import Job


def rerun_command(job: Job, host: str) -> str:
    """The shortest `outlast run` that selects this job, when it is typed in the current folder."""
    scenario = job.scenario
    current_suite = suite.here()
    is_listed_here = scenario.place is not None and scenario.place.path.is_relative_to(current_suite.root)
    is_contract = scenario.source in suite.contracts().values()

    if is_listed_here or is_contract:
        target = scenario.id
    elif scenario.test:
        target = f"{reader.shown(scenario.source)}::{scenario.test}"
    else:
        target = reader.shown(scenario.source)

    words = ["outlast", "run", target]
    if not is_listed_here or current_suite.profiles().get(scenario.tool) != scenario.profile_path:
        words += ["--tool", reader.shown(scenario.profile_path)]
    if job.exe:
        words += ["--exe", job.exe]
    elif job.build:
        words += ["--build", job.build]
    for release in job.previous:
        words += ["--previous", release]
    return shlex.join([*words, "--host", host])
