"""The guests of `make test-vm`, under QEMU with no KVM. Each reaches nothing, and only the loopback address reaches it.

scripts/build-guest.sh says what each is like.
"""

import contextlib
import json
import shlex
import socket
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path

from support import ROOT, until, write

EMULATORS = {
    "runner": ["qemu-system-x86_64", "-cpu", "Nehalem"],
    "spark": ["qemu-system-aarch64", "-machine", "virt", "-cpu", "cortex-a72"],
}
CONSOLES = {"runner": "ttyS0", "spark": "ttyAMA0"}
# It keeps a list of boxes, each with a container. With SYNC=no it loses the list in a power cut.
BOXES = """
#!/bin/sh
set -e
mkdir -p ~/.boxes; sync ~; cd ~/.boxes
save() { cat > draft.tmp; test "$SYNC" = no || sync draft.tmp; mv draft.tmp index; sync .; }
others() { grep -vx "$1=yes" index 2>/dev/null || true; }
case $1 in
create)
    list=$(others "$2"); printf '%s\\n' $list "$2=yes" | save
    options="--detach --init --restart always --cpus 0.5 --memory 64m --label box=$2"
    test -z "$IMAGE" || docker run $options "$IMAGE" sleep 4242 ;;
status) grep -x "$2=yes" index ;;
destroy)
    test -z "$IMAGE" || docker ps -aq --filter "label=box=$2" | xargs -r docker rm -f
    list=$(others "$2"); printf '%s\\n' $list | save ;;
esac
"""
PROFILE = {
    "version": 1,
    "command": "./boxes",
    "verbs": {verb: verb + " ${{ name }}" for verb in ("create", "status", "destroy")},
    "state": "~/.boxes",
    "registry": {"file": "~/.boxes/index", "format": "env", "entry": '"${{ name }}"', "may-be-empty": True},
}
IN_DOCKER = {"env": {"IMAGE": "outlast/busybox"}, "containers": {"labels": {"box": "${{ name }}"}}, "autostart": True}


@dataclass
class Guest:
    folder: Path
    host: str  # Its own stories are played on this kind of host.

    @property
    def as_a_runner(self):
        return ("--host", "guest", "--inventory", self.folder / "inventory.yaml")

    def sh(self, script, stdin=b"", code=0):
        argv = ["ssh", "-F", self.folder / "config", "-o", "ConnectTimeout=20", "guest", script]
        done = subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1200)
        assert code is None or done.returncode == code, done.stdout.decode()
        return done.stdout.decode() if code is not None or done.returncode == 0 else None

    def put(self, name, text):
        self.sh(f"cat > {name}; chmod +x {name}", text.lstrip().encode())

    def outlast(self, *words, code=0, before=""):
        sudo = "sudo env" if self.host == "isolated" else ""
        return self.sh(f"{before} {sudo} /opt/outlast/bin/outlast {shlex.join(words)} --host {self.host}", code=code)

    def play(self, phases, *flags, code=0, before="", **keys):
        self.put("tool.yaml", json.dumps(PROFILE | keys))
        self.put("story.yaml", json.dumps({"version": 1, "phases": phases}))
        return self.outlast("run", "story.yaml", "--tool", "tool.yaml", *flags, code=code, before=before)


@contextlib.contextmanager
def running(name, folder, host):
    """Yields the guest, with the wheel of this checkout installed in it."""
    images = ROOT / ".tools/guests" / name
    if not (images / "disk.img").exists():
        subprocess.run(["sh", ROOT / "scripts/build-guest.sh", name], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = [f"HostName 127.0.0.1\nPort {port}\nUser ci\nHostKeyAlias guest", f"IdentityFile {images}/key"]
    write(folder / "config", "\n".join([*settings, f"UserKnownHostsFile {images}/known_hosts"]))
    runner = {"ssh": "guest", "allow": "reboot", "power-cut": ["sh", "-c", f"kill -KILL $(cat {folder}/pid)"]}
    runner["env"] = {"BOXCTL_PROBE_SECONDS": "60"}  # Emulation is slow.
    write(folder / "inventory.yaml", json.dumps({"version": 1, "ssh-config": "config", "runners": {"guest": runner}}))
    subprocess.run([sys.executable, "-m", "uv", "--quiet", "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    (wheel,) = folder.glob("*.whl")

    guest = Guest(folder, host)
    with _powered(name, images, folder, port):
        until(lambda: guest.sh("docker info", code=None), 900)
        install = f"/opt/outlast/bin/python -m pip install --quiet --no-index --no-compile {wheel.name}"
        guest.sh(f"cat > {wheel.name} && {install} && sync", wheel.read_bytes())
        guest.put("boxes", BOXES)
        yield guest


@contextlib.contextmanager
def _powered(name, images, folder, port):
    """Keeps QEMU running: whenever it is killed, it is started again on the same disks."""
    argv = [*EMULATORS[name], "-accel", "tcg", "-m", "4096", "-smp", "2", "-nodefaults", "-display", "none"]
    argv += ["-serial", f"file:{folder}/serial.log", "-kernel", images / "vmlinuz", "-initrd", images / "initrd"]
    argv += ["-append", f"root=/dev/vda rw console={CONSOLES[name]} quiet mitigations=off", "-device", "virtio-rng-pci"]
    argv += ["-netdev", f"user,id=n,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"]
    argv += ["-device", "virtio-net-pci,netdev=n,romfile="]
    for disk in sorted(images.glob("*.img")):
        subprocess.run(["cp", "--sparse=always", disk, folder], check=True)
        argv += ["-drive", f"file={folder / disk.name},format=raw,if=virtio"]
    stop, started = threading.Event(), []

    def supply():
        while not stop.is_set():
            started.append(subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *argv], stdin=subprocess.DEVNULL))
            write(folder / "pid", str(started[-1].pid))
            if started[-1].wait() > 0:
                return

    thread = threading.Thread(target=supply)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        started[-1].kill()
        thread.join()
        for disk in folder.glob("*.img"):
            disk.unlink()
