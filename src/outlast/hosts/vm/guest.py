"""A guest, as its owner starts and ends it. `link` is how any process of the run reaches it."""

from __future__ import annotations

import contextlib
import os
import platform
import secrets
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from outlast.agent import linux
from outlast.agent.machine import disks, free_space
from outlast.agent.machine.guest import GuestSettings
from outlast.errors import Inconclusive
from outlast.hosts import ledger
from outlast.hosts.base_host import PYTHON, SYSTEM_PATH
from outlast.hosts.disposable import host_limits, needed_paths, packages
from outlast.hosts.docker import images
from outlast.hosts.state_folder import state_folder
from outlast.hosts.vm import initrd, link, qemu, view
from outlast.hosts.vm.kernel import Kernel

OUTLAST = Path(__file__).resolve().parents[2]
PACKAGES = {"modprobe": "kmod", "mkfs.ext4": "e2fsprogs"}
# The guest's disk holds only the images of its hosts' disks, and goes when the guest does.
MKFS = f"mkfs.ext4 -q -F -m 0 -T largefile4 -O sparse_super2,^resize_inode,^has_journal -E {disks.MKFS_EXTENDED}"
LARGEST_DISK = 512 << 30
EMULATED_STRETCH = 10  # Under emulation, each time limit is this many times as long.


def problem() -> str | None:
    """Why no guest can start here, whatever its kernel, with the command that fixes it."""
    if sys.platform != "linux":
        return packages.needs_linux()
    if platform.machine() not in qemu.ARCHITECTURES:
        return f"it needs one of {', '.join(qemu.ARCHITECTURES)}, and this machine is {platform.machine()}"
    programs = {**PACKAGES, qemu.PROGRAM: qemu.ARCHITECTURES[platform.machine()].package}
    missing = {package for name, package in programs.items() if not shutil.which(name, path=_search_path())}
    if not ((busybox := images.machine_busybox()) and images.is_static(busybox.read_bytes())):
        missing.add("busybox-static")
    return f"programs are missing: {packages.advice(missing)}" if missing else None


def stretch() -> int:
    return 1 if qemu.has_kvm() else EMULATED_STRETCH


class Guest:
    """It boots when it is first reached. Make it in the main thread: QEMU is killed when that ends, however it does."""

    def __init__(self, kernel: Kernel, has_route_out: bool) -> None:
        self._undo = contextlib.ExitStack()
        self._claim = ledger.Claim.new()
        self._undo.callback(self._claim.release)
        self.path = str(self._claim.folder)
        try:
            self._write_files(kernel)
            self._start_qemu(kernel, has_route_out)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._undo.close()

    def _write_files(self, kernel: Kernel) -> None:
        folder, homes = self._claim.folder, needed_paths.homes()
        modules_top = folder / "kernel"
        modules = kernel.index_modules(modules_top)
        settings = GuestSettings(secrets.token_hex(16), str(modules), stretch())
        settings.save(str(folder / link.SETTINGS))
        busybox = images.machine_busybox()
        assert busybox
        initrd.write(folder / qemu.INITRD, busybox, kernel, modules_top, settings)

        view.hide(folder, homes)
        own = needed_paths.find(tuple(homes), SYSTEM_PATH, (OUTLAST, kernel.modules, modules_top), (), Path(PYTHON))
        view.show(folder, own, [*homes, str(folder)])
        start = "import sys; sys.path.insert(0, sys.argv[1]); from outlast.hosts.vm.file_server import main; main()"
        serve = shlex.join([sys.executable, "-c", start, str(OUTLAST.parent)])
        (folder / qemu.SERVE_FILES).write_text(f"exec {serve} >> {link.COMPLAINTS} 2>&1\n")

    def _start_qemu(self, kernel: Kernel, has_route_out: bool) -> None:
        folder = self._claim.folder
        with tempfile.TemporaryFile(dir=state_folder()) as disk, (folder / link.COMPLAINTS).open("ab") as log:
            _make_disk(disk.fileno())
            process = subprocess.Popen(
                qemu.command(kernel.image, disk.fileno(), host_limits.guest_memory(), has_route_out),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env={"PATH": _search_path(), **self._claim.env},
                pass_fds=[disk.fileno()],
                start_new_session=True,  # This keeps Ctrl-C away from it, so that the run can end in order.
                preexec_fn=lambda: linux.prctl(linux.PR_SET_PDEATHSIG, signal.SIGKILL),
            )
        self._undo.callback(process.wait)
        self._undo.callback(process.kill)
        (folder / link.PROCESS).write_text(ledger.identity_of(process.pid) or "")
        is_over = threading.Event()
        self._undo.callback(is_over.set)
        threading.Thread(target=_end_if_room_runs_out, args=(process, is_over), daemon=True).start()


def _make_disk(file: int) -> None:
    """It is sparse, and no larger than the room that the machine has."""
    os.ftruncate(file, min(free_space.left(file), LARGEST_DISK))
    argv, env = [*MKFS.split(), f"/proc/self/fd/{file}"], {"PATH": _search_path()}
    done = subprocess.run(argv, env=env, pass_fds=[file], capture_output=True, text=True, timeout=disks.MAKING_LIMIT_S)
    if done.returncode:
        raise Inconclusive(f"the guest's disk could not be made: {done.stderr.strip()}")


def _end_if_room_runs_out(process: subprocess.Popen[bytes], is_over: threading.Event) -> None:
    """The guest cannot see what other guests and programs write to the machine's disk."""
    while (room := free_space.left(str(state_folder())) - host_limits.free_disk()) >= 0:
        if is_over.wait(free_space.seconds_to_next_check(room)):
            return
    process.kill()


def _search_path() -> str:
    return f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}"
