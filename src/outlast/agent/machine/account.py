"""The account that a tool runs as."""

from __future__ import annotations

import contextlib
import os
import pwd
import stat
import subprocess
from typing import NamedTuple

HOME_FIELD = 5
LIMIT_S = 60
SUDOERS = """
{name} ALL=(ALL:ALL) NOPASSWD:SETENV: ALL
# With these, a shim and the API proxy also see what the tool runs through sudo.
Defaults:{name} !secure_path, !use_pty, !pam_session, env_keep += "DOCKER_HOST OUTLAST_OWNER"
"""


class Account(NamedTuple):
    name: str
    uid: int
    gid: int
    groups: list[int]

    @classmethod
    def find(cls, name: str) -> Account:
        entry = pwd.getpwnam(name)
        return cls(name, entry.pw_uid, entry.pw_gid, os.getgrouplist(name, entry.pw_gid))

    def become(self) -> None:
        if os.isatty(0):
            os.fchown(0, self.uid, -1)  # A login gives the account its terminal.
        os.setgroups(self.groups)
        os.setgid(self.gid)
        os.setuid(self.uid)


def create(name: str, home: str) -> None:
    """Make the account, or adapt the machine's account of that name. Only the host's own files change."""
    subprocess.run(["groupadd", "--force", "docker"], check=True, timeout=LIMIT_S)
    _replace_what_is_missing()
    exists = name in {entry.pw_name for entry in pwd.getpwall()}
    command = ["usermod", "--append"] if exists else ["useradd", "--no-create-home", "--no-log-init"]
    settings = ["--home", home, "--shell", "/bin/bash", "--groups", "docker", "--password", "*"]
    subprocess.run([*command, *settings, name], check=True, stdout=subprocess.DEVNULL, timeout=LIMIT_S)
    account = Account.find(name)
    os.chown(home, account.uid, account.gid)
    os.makedirs("/etc/sudoers.d", exist_ok=True)
    with open("/etc/sudoers.d/zz-outlast", "w") as file:
        file.write(SUDOERS.format(name=name))
    os.chmod("/etc/sudoers.d/zz-outlast", 0o440)


def _replace_what_is_missing() -> None:
    """A guest lacks the files that only root can read on the machine."""
    if not os.path.exists("/etc/shadow"):
        subprocess.run(["pwconv"], check=True, timeout=LIMIT_S)
    if not os.path.exists("/etc/sudoers"):
        with open("/etc/sudoers", "w") as file:
            file.write("root ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n")
        os.chmod("/etc/sudoers", 0o440)


def move_roots_home(home: str) -> None:
    """ssh looks for the home in passwd, and not in HOME. usermod will not change an account that is in use."""
    with open("/etc/passwd", "r+b") as file:
        entries = [line.split(b":") for line in file]
        for entry in entries:
            if entry[0] == b"root":
                entry[HOME_FIELD] = home.encode()
        file.seek(0)
        file.write(b"".join(b":".join(entry) for entry in entries))
        file.truncate()


def open_the_way(path: str) -> None:
    """Let any account reach and read this path, even below /root. Call this inside the host's root."""
    while path != "/":
        with contextlib.suppress(OSError):  # It may not exist, or may be on a file system that is read-only.
            mode = os.stat(path).st_mode
            wanted = stat.S_IROTH | (stat.S_IXOTH if mode & stat.S_IXUSR else 0)
            if mode & wanted != wanted:
                os.chmod(path, stat.S_IMODE(mode) | wanted)
        path = os.path.dirname(path)
