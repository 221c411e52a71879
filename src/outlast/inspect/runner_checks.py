"""Checking a runner's set-up, without using any of the rights that are checked."""

from __future__ import annotations

import fnmatch
import re
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from outlast.hosts.base_host import SYSTEM_PATH
from outlast.hosts.docker import images
from outlast.hosts.shared.ssh import SshHost


@dataclass(frozen=True)
class Check:
    subject: str
    state: Literal["ok", "note", "problem"]  # With a problem, the runner cannot do what its inventory says.
    words: str


def check(host: SshHost) -> list[Check]:
    """The host has been reached and measured, so its key, its Python and the way to its Docker are known to work."""
    runner = host.runner
    checks = [Check("SSH, Python and Docker's socket", "ok", "they answer"), _tar(host)]
    if "reboot" in runner.allow:
        checks.append(_right(host, "reboot", runner.reboot))
    if "engine-faults" in runner.allow:
        checks += [_right(host, "stop-engine", runner.stop_engine), _right(host, "start-engine", runner.start_engine)]
    if runner.power_cut:
        checks.append(_power_switch(runner.power_cut[0]))
    return [*checks, _busybox(host), *_login(host)]


def _tar(host: SshHost) -> Check:
    if host.agent.which("tar", SYSTEM_PATH):
        return Check("tar", "ok", "it is installed")
    return Check("tar", "problem", "on the runner: sudo apt-get install --no-remove tar")


def _busybox(host: SshHost) -> Check:
    if host.engine.has_image(images.BUSYBOX) or host.own_busybox() or host.can_use_our_busybox():
        return Check(images.BUSYBOX, "ok", "it can be provided")
    advice = "a tool that uses it needs this on the runner: sudo apt-get install --no-remove busybox-static"
    return Check(images.BUSYBOX, "note", advice)


def _power_switch(program: str) -> Check:
    """Its arguments may hold a password, so they are not shown."""
    if not shutil.which(program):
        return Check("power-cut", "problem", f"the controller has no program {program}")
    return Check("power-cut", "note", f"{program} is there; only a cut can show that the machine starts by itself")


def _login(host: SshHost) -> Iterator[Check]:
    session = host.agent.session()
    if "systemd" not in host.offers:
        advice = "`systemctl --user` does not work in a login; it takes libpam-systemd, and `UsePAM yes` for sshd"
        yield Check("systemd", "note", advice if host.facts.systemd else "the runner has none")
    elif session.lingers:
        advice = "the account lingers, which hides a tool that forgets to ask for that: loginctl disable-linger"
        yield Check("systemd", "note", advice)
    elif session.services:
        names = shlex.join(session.services)
        advice = f"a login starts services; mask those that are not the tool's: systemctl --user mask --now {names}"
        yield Check("systemd", "note", advice)
    else:
        yield Check("systemd", "ok", "`systemctl --user` works, and a login starts no service")


def _right(host: SshHost, subject: str, argv: list[str]) -> Check:
    shown = f"`{shlex.join(argv)}`"
    if not host.agent.which(argv[0], host.path):
        return Check(subject, "problem", f"{shown} cannot run, because there is no {argv[0]}")
    program, *arguments = [word for word in argv[1:] if word not in ("-n", "--non-interactive")] or ["-"]
    if argv[0].rpartition("/")[2] != "sudo" or program.startswith("-"):
        return Check(subject, "note", f"only running {shown} can show whether it is allowed")

    # `sudo -l COMMAND` gives the program's path. It also says yes to a command that would take a password.
    allowed = host.agent.run([argv[0], "-n", "-l", program, *arguments])
    listing = host.agent.run(["env", "LC_ALL=C", "COLUMNS=100000", argv[0], "-n", "-ll"])
    command = " ".join([host.agent.which(program, SYSTEM_PATH) or program, *arguments])
    if allowed.code == 0:
        command = allowed.output.splitlines()[-1]
        if takes_no_password(listing.output, command):
            return Check(subject, "ok", f"{shown} is allowed with no password")
    line = f"{host.user} ALL=(root) NOPASSWD: {command}"
    advice = f"on the runner, add this line with `sudo visudo -f /etc/sudoers.d/outlast`: {line}"
    return Check(subject, "problem", f"{shown} is not allowed without a password; {advice}")


def takes_no_password(listing: str, command: str) -> bool:
    """Read what `sudo -ll` prints. Of the entries that match a command, the last one counts."""
    defaults, *entries = re.split(r"(?m)^Sudoers entry:.*$", listing)
    answer = False
    for entry in entries:
        options, _, commands = entry.partition("Commands:")
        if any(_covers(pattern.strip(), command) for pattern in commands.splitlines() if pattern.strip()):
            said = re.findall(r"(!?)authenticate\b", defaults + options)
            answer = said[-1:] == ["!"]
    return answer


def _covers(pattern: str, command: str) -> bool:
    """/bin and /usr/bin are one folder on most systems, so only a program's name is compared."""
    wanted, _, wanted_arguments = pattern.partition(" ")
    program, _, arguments = command.partition(" ")
    if pattern == "ALL" or (wanted.endswith("/") and program.startswith(wanted)):
        return True
    is_the_program = fnmatch.fnmatchcase(program.rpartition("/")[2], wanted.rpartition("/")[2])
    return is_the_program and fnmatch.fnmatchcase(arguments, wanted_arguments or "*")
