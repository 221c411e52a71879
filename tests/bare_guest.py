"""A guest that has Debian 12's kernel, Linux 6.1, and this machine's files. It needs no image, and boots in seconds.

QEMU emulates it. It has no network, it cannot write to the machine, and the kernel is unpacked but never installed.
"""

import re
import shutil
import subprocess
from pathlib import Path

from support import ROOT, write

KERNEL_PACKAGES = r"^linux-image-6\.1\.0-[0-9]+-amd64$"
MODULES = [
    "virtio_pci",
    "virtio_blk",
    "9pnet_virtio",
    "9p",
    "crc32c_generic",
    "ext4",
    "xfs",
    "loop",
    "overlay",
    "bridge",
]
INIT = """\
#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in /modules/*; do insmod $module; done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 machine /root
mount -t devtmpfs dev /root/dev
mount -t proc proc /root/proc
mount -t sysfs sys /root/sys
mount -t cgroup2 cgroup /root/sys/fs/cgroup
echo +cpu +io +memory +pids > /root/sys/fs/cgroup/cgroup.subtree_control
mount -t tmpfs run /root/run
mount -t ext4 /root/dev/vda /root/mnt
cp /bin/busybox /root/run
export PATH=/usr/sbin:/usr/bin TMPDIR=/mnt OUTLAST_STATE_DIR=/mnt/state PYTHONDONTWRITEBYTECODE=1
exec /bin/busybox switch_root /root /bin/sh -c 'cd /mnt/files && sh script; /run/busybox poweroff -f'
"""


def run(folder, script, files):
    """Runs the script in a folder that has these files, and returns what the guest's console showed."""
    kernel = _unpacked_kernel()
    for name, text in {**files, "script": script}.items():
        write(folder / "disk/files" / name, text).chmod(0o755)
    subprocess.run(["mkfs.ext4", "-q", "-d", folder / "disk", folder / "disk.img", "8G"], check=True)

    argv = ["qemu-system-x86_64", "-accel", "tcg", "-cpu", "Nehalem", "-m", "2048", "-smp", "1", "-no-reboot"]
    argv += [
        "-icount",
        "shift=0",
    ]  # Its clock goes by the work that it has done, so load on the machine does not count.
    argv += ["-nodefaults", "-display", "none", "-serial", f"file:{folder}/console.log", "-device", "virtio-rng-pci"]
    argv += ["-kernel", next(kernel.glob("boot/vmlinuz-*")), "-initrd", _initrd(folder, kernel)]
    argv += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off"]
    argv += ["-virtfs", "local,path=/,mount_tag=machine,security_model=none,readonly=on,multidevs=remap"]
    argv += ["-drive", f"file={folder}/disk.img,format=raw,if=virtio,cache=unsafe"]
    try:
        subprocess.run(["setpriv", "--pdeathsig", "KILL", *argv], stdin=subprocess.DEVNULL, check=True, timeout=580)
    finally:
        (folder / "disk.img").unlink()
    return (folder / "console.log").read_text(errors="replace")


def _unpacked_kernel():
    folder = ROOT / ".tools/guests/linux-6.1"
    if not (folder / "kernel").exists():
        listed = subprocess.check_output(["apt-cache", "search", "--names-only", KERNEL_PACKAGES], text=True)
        assert listed, "apt knows no Linux 6.1: this takes Debian 12's package lists"
        newest = max((line.split()[0] for line in listed.splitlines()), key=lambda name: int(name.split("-")[3]))
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", newest], cwd=folder, check=True)
        (package,) = folder.glob(f"{newest}_*.deb")
        subprocess.run(["dpkg-deb", "--extract", package, folder / "unpacking"], check=True)
        (folder / "unpacking").rename(folder / "kernel")
        package.unlink()
    return folder / "kernel"


def _initrd(folder, kernel):
    top = folder / "initrd"
    write(top / "init", INIT).chmod(0o755)
    for name in ("bin", "modules", "root"):
        (top / name).mkdir()
    shutil.copy(shutil.which("busybox"), top / "bin")
    available = {path.stem.replace("-", "_"): path for path in kernel.rglob("*.ko")}
    for number, module in enumerate(dict.fromkeys(_with_dependencies(MODULES, available))):
        shutil.copy(module, top / f"modules/{number:02d}-{module.name}")
    subprocess.run("find . | busybox cpio -o -H newc > ../initrd.cpio", shell=True, cwd=top, check=True)
    return folder / "initrd.cpio"


def _with_dependencies(names, available: dict[str, Path]):
    """Each module comes after those that it needs."""
    for name in filter(None, names):
        module = available[name.replace("-", "_")]
        needed = re.search(rb"\0depends=([^\0]*)", module.read_bytes())[1].decode()
        yield from _with_dependencies(needed.split(","), available)
        yield module
