"""Runners for the ssh host: isolated hosts, each with a real sshd and an account that is not root.

Its `systemctl` asks the test, through the folder that the host shares with the machine, to do what systemd would.
"""

import contextlib
import json
import re
import subprocess
import threading
from pathlib import Path

from support import ISOLATED, until, write

from outlast.agent import processes
from outlast.hosts.protocol import HostRequest

SYSTEMCTL = """#!/bin/sh
echo "$1" > /run/outlast/order.new && mv /run/outlast/order.new /run/outlast/order
[ "$1" = reboot ] || while [ -e /run/outlast/order ]; do sleep 0.05; done
"""
SET_UP = """
useradd --create-home --home-dir /var/lib/ci --shell /bin/sh --groups root,docker --password '*' ci
echo 'ci ALL=(root) NOPASSWD: /etc/runner/bin/systemctl' > /etc/sudoers.d/ci
echo 'Defaults:ci secure_path=/etc/runner/bin:/usr/bin:/bin' >> /etc/sudoers.d/ci
echo 'PATH=$HOME/bin:$PATH; echo "Welcome to the runner"' > /var/lib/ci/.profile
chmod 600 /etc/runner/host_key
"""
SSHD = "HostKey /etc/runner/host_key\nAuthorizedKeysFile /etc/runner/key.pub\nLogLevel ERROR\n"


class Runner:
    def __init__(self, name, folder, systemd):
        self.name, self.folder = name, folder
        self.comes_back = threading.Event()
        self.comes_back.set()
        self.host = ISOLATED.open(frozenset({"systemd"} if systemd else ()), HostRequest())
        self.orders = self.host._link / "engine/order"
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._obey, daemon=True)
        for file, text in {
            "sshd_config": SSHD + f"UsePAM {'yes' if systemd else 'no'}\n",
            **{key: (folder / key).read_text() for key in ("host_key", "key.pub")},
        }.items():
            self.host.agent.write(f"/etc/runner/{file}", text.encode())
        self.install("/etc/runner/bin/systemctl", SYSTEMCTL)
        self.sh(SET_UP)
        self.host.sync()
        self._booted()
        self._thread.start()

    def install(self, path, script):
        self.host.agent.write(path, script.encode(), 0o755)

    def sh(self, script):
        code, said = self.host.agent.run(["sh", "-ec", script])
        assert code == 0, said
        return said

    def _booted(self):
        # The agent starts it, so it has the host's limits and no right that the host lacks.
        self.sh("mkdir -p /run/sshd; test -e /run/sshd.pid || /usr/sbin/sshd -f /etc/runner/sshd_config")
        until(lambda: self.host.agent.exists("/run/sshd.pid"))
        ours = processes.marked(f"OUTLAST_OWNER={self.host.token}")
        # The first of them is PID 1 or, with systemd, the agent.
        inside = {int(found[1]): pid for pid in ours if (found := re.search(r"NSpid:\t\d+\t(\d+)\n", _status(pid)))}
        write(self.folder / f"{self.name}.pid", str(inside[min(inside)]))

    def _obey(self):
        while not self._stop.wait(0.02):
            if self.orders.exists() and (order := self.orders.read_text().strip()):
                if order in ("reboot", "cut"):
                    (self.folder / f"{self.name}.pid").unlink(missing_ok=True)
                    self.host.reboot() if order == "reboot" else self.host.power_cut("data")
                    self.orders.unlink()
                    self.comes_back.wait()
                    self._booted()
                else:
                    self.host.start_engine() if order == "start" else self.host.stop_engine()
                    self.orders.unlink()

    def entry(self, **more):
        # No connection may start from here on.
        power = ["sh", "-c", f"rm {self.folder}/{self.name}.pid; echo cut > {self.orders}"]
        return {
            "ssh": f"ci@{self.name}",
            "allow": ["reboot", "engine-faults"],
            "power-cut": power,
            "boot-timeout": "60s",
            **more,
        }

    def assert_clean(self):
        assert self.host.docker.containers(all=True) == []
        assert self.sh("ls -A /var/lib/ci/.outlast") == "lease.lock"
        until(lambda: not self.sh("pgrep -u ci || true"), 10)

    def close(self):
        self._stop.set()
        self.comes_back.set()
        self._thread.join()
        self.host.close()


def _status(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/status").read_text()
    return ""


class Lab:
    """Keys, an SSH config whose ProxyCommand enters each runner's network, and inventories."""

    def __init__(self, folder):
        self.folder, self.runners = folder, []
        folder.mkdir()
        for key in ("key", "host_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        write(folder / "known_hosts", f"* {(folder / 'host_key.pub').read_text()}")
        enter = f'nsenter --net --target "$(cat {folder}/%h.pid)" busybox nc 127.0.0.1 22'
        settings = f"IdentityFile {folder}/key\nUserKnownHostsFile {folder}/known_hosts\nProxyCommand {enter}\n"
        self.config = write(folder / "config", settings)

    def add(self, name, systemd=False):
        self.runners.append(Runner(name, self.folder, systemd))
        return self.runners[-1]

    def inventory(self, entries=None, **more):
        runners = entries or {runner.name: runner.entry() for runner in self.runners}
        return write(
            self.folder / "inventory.yaml",
            json.dumps({"version": 1, "ssh-config": "config", "runners": runners, **more}),
        )

    def close(self):
        for runner in self.runners:
            runner.close()
