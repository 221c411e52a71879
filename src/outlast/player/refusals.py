"""Telling when a disposable host has stopped the tool, in order to protect the machine. That is not the tool's fault.

The agent reports what a process could not do because it was watched. The kernel keeps no record of a write that it has
refused, so there the evidence is what was said by whatever failed.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.errors import Inconclusive
from outlast.hosts.disposable import needed_paths

LAST_LINES = 30
REFUSED = re.compile(
    r"read-only file ?system|operation not permitted|permission denied|\bEROFS\b|\bEPERM\b|invalid capability",
    re.IGNORECASE,
)
OF_THE_MACHINE = re.compile(
    r"""
    (?<![\w.])/(?:sys/(?!fs/cgroup)|proc/(?:sys/(?!net/)|sysrq-trigger|irq/|driver/))
    | (?<![\w.])/dev/(?:sd|vd|xvd|nvme|loop|mapper|mem|kmsg|kvm|rtc|watchdog|nvidia)
    | \bsysctl\b.*\b(?:kernel|vm|fs|user|dev)[./]
    | \b(?:modprobe|insmod|rmmod|swapon|swapoff|hwclock|settimeofday|clock_settime|klogctl|dmesg|binfmt_misc)\b
    | \b(?:cannot|can't)\ set\ date | \bapply\ caps\b | \bcapset\b | \binvalid\ capability
    """,
    re.VERBOSE | re.IGNORECASE,
)
NO_CPU_CONTROLLER = "NanoCPUs can not be set"  # This is how Docker says it.
PATH = re.compile(r"(?<![\w.])/[^\s:'\"`,;()]+")


def find(context: Context, has_gone_wrong: bool) -> str | None:
    """Say what the host has refused, if that stopped something. If all went well, only the verbs' output counts."""
    has_given_up = any(not command.signalled for command in _failed_verbs(context))
    if (refusal := _because_of_the_watch(context)) and (has_gone_wrong or has_given_up):
        return refusal
    if context.host.shared:
        return None
    for line in _last_words(context, has_gone_wrong):
        if is_about_the_kernel(line) and "kernel" not in context.host.offers:
            refused = "a disposable host cannot change the machine's kernel or use its devices"
            return f"{refused}, and that stopped `{line}`; with `needs: [kernel]`, the host `vm` can"
        if NO_CPU_CONTROLLER in line:
            advice = "echo +cpu | sudo tee /sys/fs/cgroup/cgroup.subtree_control"
            return f"this machine's cgroups have no `cpu` controller, so Docker cannot limit CPUs; try: {advice}"
        if hidden := _hidden_file_in(line, context):
            return f"a disposable host does not see {hidden}; if the tool needs it, list it in the profile's `files`"
    return None


def _because_of_the_watch(context: Context) -> str | None:
    """Each boot has an agent of its own."""
    agents = [context.host.agent, *(command.agent for command in context.commands.all)]
    return min((refusal for agent in agents if agent for refusal in agent.refusals), default=None)


def _failed_verbs(context: Context) -> list[Command]:
    failed = [command for command in context.commands.all if command.done and command.code != 0]
    return [command for command in failed if context.tool.executable in command.invocation.argv]


def is_about_the_kernel(line: str) -> bool:
    return bool(REFUSED.search(line) and OF_THE_MACHINE.search(line))


def _hidden_file_in(line: str, context: Context) -> str | None:
    for path in PATH.findall(line):
        if os.path.exists(path) and not context.host.agent.lost:
            is_in_a_home = any(os.path.realpath(path).startswith(f"{home}/") for home in needed_paths.homes())
            if is_in_a_home and not context.host.agent.exists(path):
                return str(path)
    return None


def _last_words(context: Context, has_gone_wrong: bool) -> Iterator[str]:
    """A line that was also printed on the way to a success is only a warning, and is left out."""
    commands = [command for command in context.commands.all if command.done]
    failed = [command for command in commands if command.code != 0] if has_gone_wrong else _failed_verbs(context)
    said = [command.tail() for command in failed]
    if has_gone_wrong:
        with contextlib.suppress(Inconclusive):  # The host or its engine may be down.
            said += _of_failed_units(context)
            said += _of_dead_containers(context)
    if said:
        warnings = {line for command in commands if command.code == 0 for line in command.tail().splitlines()}
        yield from (line.strip() for text in said for line in text.splitlines() if line not in warnings)


def _of_dead_containers(context: Context) -> Iterator[str]:
    engine = context.host.engine
    for container in engine.containers():
        was_not_signalled = 0 < container.exit_code < 128
        if container.state == "restarting" or (container.state != "running" and was_not_signalled):
            yield context.redactor.text(b"".join(engine.logs(container.id, LAST_LINES)).decode(errors="replace"))


def _of_failed_units(context: Context) -> Iterator[str]:
    agent = context.host.agent
    if "systemd" not in context.host.offers:
        return
    units = [f"--unit={name}" for name in agent.failed_units()]
    units += [f"_SYSTEMD_USER_UNIT={name}" for name in agent.failed_units(context.host.user)]
    for unit in units:
        journal = agent.run(["journalctl", "--boot", "--output=cat", f"--lines={LAST_LINES}", unit])
        yield context.redactor.text(journal.output)
