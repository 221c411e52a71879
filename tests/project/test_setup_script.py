"""scripts/setup.sh, with stand-ins for apt, systemctl and uv, and folders of its own over the machine's."""

import shutil
import subprocess

import pytest
from support import ROOT, write

STAND_INS = {
    "python3": "exit 1",  # So python3-venv is missing, if there is no uv.
    "apt-cache": "echo 'Candidate: 1'",
    "apt-get": """
        [ "$1" = install ] || exit 0
        for unit in docker.service postgresql.service getty@tty1.service; do
            ln -s /etc/passwd /etc/systemd/system/multi-user.target.wants/$unit
        done
        exit $APT_EXIT""",
    "systemctl": '[ "$1" = disable ] && rm /etc/systemd/system/*.wants/$3',
}
UV = """#!/bin/sh
[ "$1" != venv ] || { mkdir -p .venv/bin; echo "$UV_PYTHON_INSTALL_DIR" > .venv/python-from; }"""
CONFINED = """
mount -t tmpfs none /etc/systemd/system; mount -t tmpfs none /usr/sbin
mkdir /etc/systemd/system/multi-user.target.wants
ln -s /etc/passwd /etc/systemd/system/multi-user.target.wants/own.service
sh scripts/setup.sh test-unit >&2 || echo failed
ls /etc/systemd/system/*.wants; ls /usr/sbin
"""


@pytest.mark.parametrize("apt_exit", ["0", "100"])
def test_no_new_service_stays_enabled_and_a_fetched_python_is_in_the_checkout(tmp_path, apt_exit):
    for name in ("scripts/setup.sh", "requirements.lock", "pyproject.toml"):
        write(tmp_path / name, (ROOT / name).read_text())
    for name, script in STAND_INS.items():
        write(tmp_path / "bin" / name, f"#!/bin/sh\n{script}").chmod(0o755)
    write(tmp_path / ".tools/uv/bin/uv", UV).chmod(0o755)
    env = {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "APT_EXIT": apt_exit}
    argv = [shutil.which("unshare"), "--mount", "sh", "-ec", CONFINED]
    done = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=60, check=True)
    assert done.stdout.split() == ["failed"] * (apt_exit != "0") + ["getty@tty1.service", "own.service"], done.stderr
    if apt_exit == "0":
        assert (tmp_path / ".venv/python-from").read_text().strip() == str(tmp_path / ".tools/python")
