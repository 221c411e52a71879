"""What a host is, measured on it."""

from __future__ import annotations

import contextlib
import os
import platform
import pwd
import shutil
import subprocess

from .messages import AccountRecord, GpuRecord, SurveyRecord

PATH_MARK = "outlast-path="
DEFAULT_ROUTE = "00000000"  # This is its destination in /proc/net/route.
NVIDIA_HOOKS = ("nvidia-container-runtime", "nvidia-container-runtime-hook", "nvidia-ctk")


def run(argv: list[str], env: dict[str, str] | None = None, limit: float = 60) -> tuple[int, str]:
    """A helper command of the harness's own: its exit code and its output."""
    try:
        done = subprocess.run(
            argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=limit
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return 127, str(error)
    return done.returncode, done.stdout.decode(errors="replace").strip()


def user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())  # In a container, the account may have no name.


def account() -> AccountRecord:
    """A command run over SSH gets a bare PATH; a login shell knows where the user's tools are."""
    user = pwd.getpwuid(os.geteuid())
    # The shell's start-up files may print too, so the line with the PATH is marked.
    _, output = run([user.pw_shell, "-lc", f"printf '\\n{PATH_MARK}%s\\n' \"$PATH\""])
    paths = [line.removeprefix(PATH_MARK) for line in output.splitlines() if line.startswith(PATH_MARK)]
    home = os.path.realpath(os.path.expanduser("~"))
    return {"user": user.pw_name, "home": home, "path": paths[-1] if paths else os.environ.get("PATH", os.defpath)}


def survey(path: str) -> SurveyRecord:
    system = platform.system()
    with contextlib.suppress(OSError):
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
    query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv,noheader,nounits"]
    code, listing = run(query, {"PATH": path})
    with open("/proc/net/route") as routes:
        network = any(line.split()[1] == DEFAULT_ROUTE for line in routes)
    return {
        "architecture": os.uname().machine,
        "os": system,
        "gpus": gpus(listing) if code == 0 else [],
        "nvidia_hook": any(shutil.which(name, path=path) for name in NVIDIA_HOOKS),
        "network": network,
        "busybox": shutil.which("busybox", path=path),
        "systemd": os.path.isdir("/run/systemd/system"),
    }


def gpus(listing: str) -> list[GpuRecord]:
    """GB10 shares the system's memory, and gives `[N/A]` or `Not Supported` for its size."""
    rows = [[field.strip() for field in line.rsplit(",", 2)] for line in listing.splitlines() if line.count(",") >= 2]
    return [
        {"name": name, "driver": driver, "memory_mib": int(memory) if memory.isdecimal() else None}
        for name, driver, memory in rows
    ]
