"""Real reboots and power cuts, on a Debian guest under QEMU that only the loopback address can reach."""

import contextlib
import json
import socket
import subprocess
import sysconfig
import threading
from pathlib import Path

import pytest
from support import ROOT, TOY, story, until, write

from outlast.files import reader

GUEST = ROOT / ".tools/guest"
NO_SLEEPER = {"process": {"matches": "sleep 4242", "state": "absent"}}
pytestmark = pytest.mark.vm


@contextlib.contextmanager
def powered(folder, port):
    """Keeps QEMU running: whenever it is killed, it is started again on the same disk."""
    subprocess.run(["cp", "--sparse=always", GUEST / "disk.img", folder], check=True)
    argv = ["qemu-system-x86_64", "-accel", "tcg", "-m", "2048", "-smp", "1", "-nodefaults", "-display", "none"]
    argv += ["-serial", f"file:{folder}/serial.log", "-kernel", GUEST / "vmlinuz", "-initrd", GUEST / "initrd"]
    argv += ["-append", "root=/dev/vda rw console=ttyS0 quiet apparmor=0", "-device", "virtio-rng-pci"]
    argv += ["-drive", f"file={folder}/disk.img,format=raw,if=virtio", "-device", "virtio-net-pci,netdev=n"]
    argv += ["-netdev", f"user,id=n,restrict=on,hostfwd=tcp:127.0.0.1:{port}-:22"]
    stop, running = threading.Event(), []

    def supply():
        while not stop.is_set():
            running.append(subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *argv], stdin=subprocess.DEVNULL))
            write(folder / "pid", str(running[-1].pid))
            if running[-1].wait() > 0:
                return

    thread = threading.Thread(target=supply)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        running[-1].kill()
        thread.join()


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    if not (GUEST / "disk.img").exists():
        subprocess.run(
            ["unshare", "--mount", "--pid", "--fork", "sh", ROOT / "scripts/build-guest.sh", GUEST], check=True
        )
    folder = tmp_path_factory.mktemp("guest")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = [f"HostName 127.0.0.1\nPort {port}\nUser ci\nHostKeyAlias guest", f"IdentityFile {GUEST}/key"]
    config = write(folder / "config", "\n".join([*settings, f"UserKnownHostsFile {GUEST}/known_hosts"]))
    runner = {"ssh": "guest", "allow": "reboot", "power-cut": ["sh", "-c", f"kill -KILL $(cat {folder}/pid)"]}
    runner["env"] = {"BOXCTL_PROBE_SECONDS": "60"}  # emulation is slow
    inventory = write(
        folder / "inventory.yaml", json.dumps({"version": 1, "ssh-config": "config", "runners": {"guest": runner}})
    )
    ready = ["ssh", "-F", config, "-o", "ConnectTimeout=10", "guest", "docker info"]
    with powered(folder, port):
        until(lambda: subprocess.run(ready, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0, 900)
        yield ("--host", "guest", "--inventory", inventory)


def test_the_guest_is_measured(cli, guest):
    said = cli("doctor", *guest, "--suite", "hardware", "--tool", "boxctl")
    assert "OS: Debian GNU/Linux 12" in said
    assert "ok: reboot" in said
    assert "ok: systemd" in said
    assert "would run 1 of 1 scenarios" in said


@pytest.mark.parametrize("host", ["isolated", "container"])
def test_disposable_hosts_work_on_cgroup_v2(cli, guest, tmp_path, host):
    """The guest runs a copy of this checkout with its own Python, which is of the same version as ours."""
    ssh = ["ssh", "-F", guest[-1].with_name("config"), "guest"]
    packages = Path(sysconfig.get_path("purelib"))
    pack = ["tar", "-c", "--exclude=mypy*", "-C", ROOT, "src", "tests/toy", "-C", packages.parent, packages.name]
    with subprocess.Popen(pack, stdout=subprocess.PIPE) as packing:
        subprocess.run([*ssh, "test -d src && cat >/dev/null || tar -x"], stdin=packing.stdout, check=True)
    limited = {"tool": {"verb": "create", "args": "--memory 64m"}}
    enforced = {"command": {"run": "cat /sys/fs/cgroup/memory.max", "in-container": True, "equals": str(64 << 20)}}
    service = {"shell": "systemd-run --user --unit mine sleep 4242"}
    toy = {**reader.read(TOY), "command": "tests/toy/toy", "helpers": [], "builds": {}}
    files = {
        "plain.yaml": toy,
        "account.yaml": {**toy, "user": "dev"},
        "cut.yaml": story(tmp_path / "a", [{"power-cut": "nothing"}], [enforced], given=[limited]),
        "login.yaml": story(tmp_path / "b", ["reboot", service, "logout"], [enforced, NO_SLEEPER], given=[limited]),
    }
    for name, content in files.items():
        text = content.read_text() if isinstance(content, Path) else json.dumps(content)
        subprocess.run([*ssh, f"cat > {name}"], input=text, text=True, check=True)
    sudo = "sudo" if host == "isolated" else ""
    run = f"{sudo} env PYTHONPATH=src:site-packages python3 -B -m outlast run --host {host} --reports /tmp/{host}"
    for manifest, profile in (("cut.yaml", "plain.yaml"), ("login.yaml", "account.yaml")):
        cli.execute([*ssh, f"{run} {manifest} --tool {profile}"])
    assert cli.execute([*ssh, "find /sys/fs/cgroup -name 'outlast-*'"]) == ""


@pytest.mark.parametrize("name", ["post-reboot-spark", "survives-power-cut"])
def test_boxctl_survives(cli, guest, name):
    cli("run", f"boxctl/{name}", *guest)
    assert cli.logged("the boot id changed") == 1


@pytest.mark.parametrize(("build", "code"), [([], 0), (["--build", "no-lingering"], 1)])
def test_a_user_service_comes_back_only_if_the_account_lingers(cli, guest, tmp_path, build, code):
    manifest = story(tmp_path / "s.yaml", ["reboot"], [{"recovers": "20s" if code else "3m"}], [{"tool": "create"}])
    said = cli("run", manifest, "--tool", "boxctl-service", *build, *guest, code=code)
    assert cli.logged("the boot id changed") == 1
    assert ("only Outlast's own login has started it" in said) == bool(code)


def test_the_registry_wipe_goes_red(cli, guest):
    cli("run", "boxctl/post-reboot-spark", "--build", "wipes-registry", *guest, code=1)
    assert cli.only["failure"]["probe"] == "registry-entry"
