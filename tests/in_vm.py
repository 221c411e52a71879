"""What the tests of the host `vm` share."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import ROOT, write

from outlast.agent import processes

NOBODY = 65534
PROFILE = {"version": 1, "command": "/bin/true", "verbs": {"create": "create"}, "registry": "none"}
# This Python may be in root's home. In a mount namespace, the folders on the way to it are opened to everybody.
AS_NOBODY = f"""
for closed in $CLOSED; do
    mkdir -p $STAGE$closed && mount --rbind $closed $STAGE$closed && mount -t tmpfs -o mode=755 none $closed
    mkdir $closed/$INSIDE && mount --rbind $STAGE$closed/$INSIDE $closed/$INSIDE && umount -l $STAGE$closed
done
exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups --inh-caps=-all --no-new-privs "$@"
"""


def holds(*scripts):
    return [{"command": {"shell": script}} for script in scripts]


def suite(folder, stories, **keys):
    """Write a profile, and a manifest for each list of phases. Return the words that run them all, in that order."""
    profile = write(folder / "tool/tool.yaml", json.dumps(PROFILE | keys))
    paths = [
        write(folder / f"tool/{name}.yaml", json.dumps({"version": 1, "phases": stories[name]})) for name in stories
    ]
    return ["run", *paths, "--tool", profile]


def as_nobody(cli):
    """Give `cli` to an account with no privilege and no engine. Return its home, and the options of a command."""
    home = cli.state / "home"
    home.mkdir()
    cli.state, cli.reports = home / "state", home / "reports"
    python = Path(os.path.realpath(sys.executable))
    closed = next((folder for folder in reversed(python.parents) if not folder.stat().st_mode & 1), None)
    env = {"HOME": str(home), "OUTLAST_STATE_DIR": str(cli.state), "STAGE": str(home.with_name("stage"))}
    env |= {"CLOSED": str(closed or ""), "INSIDE": python.relative_to(closed).parts[0] if closed else ""}
    env |= {"DOCKER_HOST": f"unix://{home}/none", "PYTHONDONTWRITEBYTECODE": "1"}
    home.parent.chmod(0o755)
    os.chown(home, NOBODY, NOBODY)
    return home, {"cwd": home, "env": env, "prefix": ["unshare", "--mount", "sh", "-ec", AS_NOBODY, "sh"]}


def guests(cli):
    """The pids of the QEMUs that this command's claims own."""
    marked = [pid for token in cli.tokens() for pid in processes.marked(f"OUTLAST_OWNER={token}")]
    return [pid for pid in marked if processes.program_of(pid).startswith("qemu-system")]


def debians_kernel():
    """Linux 6.1, which flushes a new disk within five seconds. It is unpacked, and has no index of its modules."""
    folder = ROOT / ".tools/guests/linux-6.1"
    if not folder.exists():
        listed = subprocess.check_output(
            ["apt-cache", "search", "-n", r"^linux-image-6\.1\.0-[0-9]+-amd64$"], text=True
        )
        assert listed, "apt knows no Linux 6.1: this takes Debian 12's package lists"
        newest = max((line.split()[0] for line in listed.splitlines()), key=lambda name: int(name.split("-")[3]))
        draft = folder.with_name(f"unpacking-{os.getpid()}")
        draft.mkdir(parents=True)
        subprocess.run(["apt-get", "download", newest], cwd=draft, check=True)
        subprocess.run(["dpkg-deb", "--extract", *draft.glob("*.deb"), draft / "kernel"], check=True)
        (draft / "kernel").rename(folder)
        shutil.rmtree(draft)
    return folder
