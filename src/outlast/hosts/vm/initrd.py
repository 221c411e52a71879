"""What a guest runs first: a script that mounts the machine's files, and hands over to Outlast's own first process."""

from __future__ import annotations

import shlex
import subprocess
from pathlib import Path

from outlast.agent.machine.guest import SETTINGS_FILE, GuestSettings
from outlast.hosts.base_host import PYTHON, SYSTEM_PATH
from outlast.hosts.client.channel import agent_command
from outlast.hosts.vm import qemu
from outlast.hosts.vm.file_server import LARGEST_MESSAGE
from outlast.hosts.vm.kernel import LIMIT_S, Kernel

MODULES = ["virtio_pci", "virtio_net", "9p", "9pnet_fd"]  # The others are loaded from the machine's files.
DECOMPRESSORS = {".ko": ["cat"], ".gz": ["gzip", "-dc"], ".xz": ["xz", "-dc"], ".zst": ["zstd", "-dc"]}
SCRIPT = """\
#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
for module in /modules/*; do test ! -e $module || insmod $module; done
ip link set lo up
ip link set eth0 up
ip address add {address}/24 dev eth0
ip route add default via {gateway}
mount -t 9p -o ro,trans=tcp,version=9p2000.L,cache=loose,noxattr,access=any,msize={largest} {file_server} /root
mount -t devtmpfs dev /root/dev
mount -t proc proc /root/proc
mount -t sysfs sys /root/sys
mount -t cgroup2 cgroup /root/sys/fs/cgroup
mount -t tmpfs run /root/run
cp /settings /root{settings}
export PATH={path}
exec /bin/busybox switch_root /root {first_process}
"""


def write(file: Path, busybox: Path, kernel: Kernel, modules_top: Path, settings: GuestSettings) -> None:
    top = file.with_suffix(".d")
    for folder in ("bin", "modules", "root"):
        (top / folder).mkdir(parents=True)
    script = SCRIPT.format(
        address=qemu.GUEST_ADDRESS,
        gateway=qemu.GATEWAY,
        file_server=qemu.FILE_SERVER_ADDRESS,
        largest=LARGEST_MESSAGE,
        settings=SETTINGS_FILE,
        path=SYSTEM_PATH,
        first_process=shlex.join(agent_command(PYTHON, "machine.guest")),
    )
    for name, content in (("init", script.encode()), ("bin/busybox", busybox.read_bytes())):
        (top / name).write_bytes(content)
        (top / name).chmod(0o755)
    settings.save(str(top / "settings"))
    # Before Linux 5.17, 9pnet_fd is a part of 9pnet.
    names = [name for name in MODULES if name != "9pnet_fd" or any(kernel.modules.glob("kernel/net/9p/9pnet_fd.*"))]
    for number, module in enumerate(kernel.files_of(names, modules_top)):
        with (top / f"modules/{number:02d}.ko").open("wb") as plain:
            subprocess.run([*DECOMPRESSORS[module.suffix], module], stdout=plain, check=True, timeout=LIMIT_S)
    listed = "".join(f"{path.relative_to(top)}\n" for path in sorted(top.rglob("*")))
    pack = [str(busybox), "cpio", "-o", "-H", "newc", "-F", str(file)]
    subprocess.run(pack, input=listed, text=True, cwd=top, capture_output=True, check=True, timeout=LIMIT_S)
