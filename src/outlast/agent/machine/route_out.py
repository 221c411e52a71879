"""A route out of a host, through slirp4netns. It makes ordinary connections, and leaves the firewall alone."""

from __future__ import annotations

import os
import select
import subprocess

from .. import linux
from . import uplink

PROGRAM = "slirp4netns"
LIMIT_S = 30


class RouteOut:
    """Gives the caller's network namespace its interface, until `close` or the caller's death."""

    def __init__(self, machines_network: int) -> None:
        """`machines_network` is an open descriptor of the namespace that the caller has just left."""
        ready, ready_end = os.pipe()
        exit_end, self._exit = os.pipe()
        options = ["--disable-host-loopback", f"--ready-fd={ready_end}", f"--exit-fd={exit_end}", "--netns-type=path"]
        output = os.memfd_create(PROGRAM)
        self._process = subprocess.Popen(
            [PROGRAM, *options, f"/proc/{os.getpid()}/ns/net", uplink.INTERFACE],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=(ready_end, exit_end),
            preexec_fn=lambda: linux.call("setns", machines_network, linux.NEW_NETWORK),
        )
        for descriptor in (ready_end, exit_end):
            os.close(descriptor)
        with open(ready, "rb", buffering=0) as signal, open(output, errors="replace") as said:
            if not select.select([signal], [], [], LIMIT_S)[0] or not signal.read(1):
                said.seek(0)
                raise OSError(f"{PROGRAM} did not start: {said.read().strip()}")

    def close(self) -> None:
        os.close(self._exit)
        self._process.kill()
        self._process.wait(LIMIT_S)
