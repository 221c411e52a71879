"""One SSH connection, which carries both the agent's channel and the forwarded Docker socket."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import shlex
import subprocess
import tempfile
import threading
import zipfile
from pathlib import Path

from outlast import agent
from outlast.errors import Inconclusive
from outlast.files.inventory import Runner
from outlast.hosts.client.agent import Agent
from outlast.hosts.errors import HostLost
from outlast.hosts.ledger import Claim
from outlast.hosts.shared.local_agent import dismiss

READY = b"outlast-agent-ready\n"
# The agent is never written to the runner's disk. Whatever the account's shell prints comes before READY.
BOOTSTRAP = f"""
import os, sys
code = os.memfd_create("agent")
os.write(code, sys.stdin.buffer.read(int(sys.argv[1])))
sys.path.append("/proc/self/fd/%d" % code)
from agent.server import main
os.write(1, {READY!r})
main(sys.argv[2])
"""
HEARTBEAT_S = 10
SILENCE_S = 90  # An agent that hears nothing for this long ends, and so frees the lease.
CONNECT_LIMIT_S = 90
OPTIONS = {
    "BatchMode": "yes",  # An unknown host key is refused, and not asked about.
    "ConnectTimeout": 30,
    "ServerAliveInterval": 15,
    "ServerAliveCountMax": 4,
    # The user's own forwards are dropped. That would drop ours too, so it is added through the control socket.
    "ClearAllForwardings": "yes",
    "ControlMaster": "yes",
    "ControlPersist": "no",
    "ForwardAgent": "no",
    "RemoteCommand": "none",
    "StreamLocalBindUnlink": "yes",
}


@functools.cache
def _packed_agent() -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as packed:
        for path in Path(agent.__file__).parent.glob("*.py"):
            packed.writestr(f"agent/{path.name}", path.read_bytes())
    return buffer.getvalue()


def _ssh_command(runner: Runner, config: str | None, control: str) -> list[str]:
    start_agent = shlex.join(["python3", "-I", "-S", "-c", BOOTSTRAP, str(len(_packed_agent())), str(SILENCE_S)])
    argv = ["ssh", "-T"]
    if config:
        argv += ["-F", config]
    argv += [f"-o{key}={value}" for key, value in OPTIONS.items()]
    # A master connection of the user's would outlive the run, and hang after a reboot, so this has its own.
    return [*argv, "-S", control, "--", runner.ssh, f"exec {start_agent}"]


class Connection:
    def __init__(self, runner: Runner, config: str | None, claim: Claim, limit: float = CONNECT_LIMIT_S) -> None:
        self.socket = tempfile.mktemp(".sock", "d", claim.folder)  # Nobody else can write to this folder.
        control = tempfile.mktemp("", "c", claim.folder).replace("%", "%%")
        self._closed = threading.Event()
        with tempfile.TemporaryFile(dir=claim.folder) as complaints:
            try:
                self._process = subprocess.Popen(
                    _ssh_command(runner, config, control),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=complaints,
                    env=os.environ | claim.env,
                    start_new_session=True,
                )
            except FileNotFoundError:
                raise Inconclusive("ssh is not installed: sudo apt-get install openssh-client") from None
            try:
                self.agent = self._greet(limit)
                forward = ["-S", control, "-O", "forward", "-L", f"{self.socket}:{runner.docker_socket}", "runner"]
                subprocess.run(["ssh", "-F", os.devnull, *forward], stderr=complaints, timeout=limit, check=True)
            except (OSError, HostLost, subprocess.SubprocessError):
                self.close(politely=False)
                complaints.seek(0)
                last_lines = complaints.read().decode(errors="replace").strip().splitlines()[-2:]
                raise HostLost(f"cannot reach {runner.ssh}: {' '.join(last_lines) or 'no answer'}") from None
        threading.Thread(target=self._beat, daemon=True).start()

    def _greet(self, limit: float) -> Agent:
        timer = threading.Timer(limit, self._process.kill)
        timer.start()
        try:
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(_packed_agent())
            self._process.stdin.flush()
            if not any(line.endswith(READY) for line in self._process.stdout):
                raise HostLost
            return Agent(self._process.stdout, self._process.stdin)
        finally:
            timer.cancel()

    def _beat(self) -> None:
        while not self._closed.wait(HEARTBEAT_S):
            with contextlib.suppress(Inconclusive):
                self.agent.hello()

    def close(self, politely: bool = True) -> None:
        self._closed.set()
        if not politely:
            self._process.kill()
        dismiss(self._process)
