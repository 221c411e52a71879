"""A disposable host's disks: sparse images on loop devices, which can lose their unsynced writes."""

from __future__ import annotations

import errno
import fcntl
import os
import struct
import subprocess
import time
from typing import NamedTuple

from .. import linux
from . import loop
from .settings import Settings

SIZES = {"system": 32 << 30, "home": 4 << 30, "engine": 32 << 30}
WITNESS_SIZE = 64 << 20
BLKFLSBUF = 0x1261
EXT4_IOC_SHUTDOWN = 0x8004587D  # XFS takes the same request, with the same flags.
USUAL_RESERVE = 4096
UNMOUNT_LIMIT_S = 30
MAKING_LIMIT_S = 100
# These options make formatting quick, and leave nearly all of the image unwritten.
MKFS = "mkfs.ext4 -q -F -m 0 -b 4096 -O sparse_super2,^resize_inode -J size=16"
MKFS_EXTENDED = "nodiscard,lazy_itable_init=1,lazy_journal_init=1,num_backup_sb=0"


class Format(NamedTuple):
    kind: str
    mkfs: str
    mount_options: str


# The machine keeps its power, so a write that has reached the image is safe.
EXT4 = Format("ext4", f"{MKFS} -E {MKFS_EXTENDED}", "nobarrier,noinit_itable")
USUAL = "unguarded ext4"
FORMATS = {
    # Without noauto_da_alloc, ext4 flushes a file that is truncated or renamed over another, which hides a missing
    # fsync. The journal is written when something asks for it and not on a timer, so a cut loses the same each time.
    USUAL: EXT4._replace(mount_options=f"{EXT4.mount_options},noauto_da_alloc,commit=3600"),
    "ext4": EXT4,
    "XFS": Format("xfs", "mkfs.xfs -q -f -K -l size=64m", ""),
}


class Folder:
    """Storage where no loop device can be had. It lasts across reboots, but cannot lose writes."""

    def __init__(self, path: str) -> None:
        self._path = path
        self.top = -1
        os.mkdir(path)

    def mount(self, target: str) -> None:
        linux.mount(self._path, target, flags=linux.MS_BIND)
        self.top = os.open(target, os.O_RDONLY | os.O_DIRECTORY)

    def sync(self) -> None:
        pass

    def cut(self, flag: int) -> None:
        raise OSError("this host has no loop device, so it cannot lose writes")

    def reserve(self, everything: bool) -> None:
        pass

    def wait_until_unmounted(self) -> None:
        pass


class Disk:
    """The loop device frees itself when this process and every mount of it have gone."""

    def __init__(self, image: str, size: int, node: str, original: str | None = None, form: str = USUAL) -> None:
        """Begin to make an empty disk, or a copy of the image `original`. Call `wait_until_made` next."""
        self._image = image
        self._node = node
        self._format = FORMATS[form]
        self.top = -1  # Once it is mounted, this is a descriptor of its top folder.
        if original:
            argv = ["cp", "--reflink=auto", original, image]
        else:
            with open(image, "wb") as file:
                file.truncate(size)
            argv = [*self._format.mkfs.split(), image]
        self._maker = subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    def wait_until_made(self, keep_image: bool = False) -> None:
        try:
            _, complaint = self._maker.communicate(timeout=MAKING_LIMIT_S)
        except subprocess.TimeoutExpired:
            self._maker.kill()
            raise OSError(f"a disk was not made within {MAKING_LIMIT_S}s") from None
        if self._maker.returncode:
            raise OSError(f"a disk could not be made: {complaint.strip()}")
        with open(self._image, "r+b") as file:
            self._device = loop.attach(file.fileno(), self._node)
        if not keep_image:
            os.unlink(self._image)  # The device keeps the file, and so nothing is left to remove after a kill.

    def mount(self, target: str) -> None:
        fcntl.ioctl(self._device, BLKFLSBUF)  # The kernel may have cached blocks from before the format or the cut.
        linux.mount(self._node, target, self._format.kind, linux.MS_NOATIME, self._format.mount_options)
        self.top = os.open(target, os.O_RDONLY | os.O_DIRECTORY)

    def sync(self) -> None:
        linux.call("syncfs", self.top)

    def cut(self, flag: int) -> None:
        """Stop the file system dead. Sent to any other ext4, the machine's own included, this would take it down."""
        device = os.fstat(self.top).st_dev
        if device != os.fstat(self._device).st_rdev or os.major(device) != loop.MAJOR:
            raise OSError("refusing to cut a file system that is not on this host's loop device")
        fcntl.ioctl(self.top, EXT4_IOC_SHUTDOWN, struct.pack("I", flag))

    def reserve(self, everything: bool) -> None:
        """Keep all blocks from writers, or none. On a full disk, a block that a truncation frees would be reused."""
        device = os.fstat(self._device).st_rdev
        name = os.path.basename(os.readlink(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}"))
        blocks = os.fstatvfs(self.top).f_blocks if everything else USUAL_RESERVE
        # The host's /sys is read-only. A new network namespace gets one of its own, which goes with the command.
        script = f"mount -n -t sysfs sysfs /sys && echo {blocks} > /sys/fs/ext4/{name}/reserved_clusters"
        subprocess.run(["unshare", "--mount", "--net", "sh", "-c", script], check=True, timeout=UNMOUNT_LIMIT_S)

    def wait_until_unmounted(self) -> None:
        """A block device can be opened exclusively only when it is mounted nowhere."""
        deadline = time.monotonic() + UNMOUNT_LIMIT_S
        while True:
            try:
                os.close(os.open(self._node, os.O_RDONLY | os.O_EXCL))
                return
            except OSError as error:
                if error.errno != errno.EBUSY or time.monotonic() > deadline:
                    raise
            time.sleep(0.003)


Storage = Disk | Folder


class Disks(NamedTuple):
    """The engine has a disk of its own, for two reasons.

    It syncs its file system whenever it unmounts a container, which would save the tool's unsynced writes. And a full
    disk must not stop the engine before the tool gets as far as writing.
    """

    system: Storage
    home: Storage
    engine: Storage
    witness: Disk | None = None  # This small one is in memory, and is the `FlushMonitor`'s.

    @classmethod
    def make(
        cls, store: str, stage: str, settings: Settings, originals: str | None = None, keep_images: bool = False
    ) -> Disks:
        """`stage` is a folder in memory, and `originals` is a folder with images to copy."""
        if not loop.is_available(stage):
            return cls(Folder(f"{store}/system"), Folder(f"{store}/home"), Folder(f"{store}/engine"))
        # All are made at the same time.
        disks = {}
        for name, size in SIZES.items():
            original = f"{originals}/{name}.img" if originals else None
            form = USUAL if name == "engine" else settings.file_system
            disks[name] = Disk(f"{store}/{name}.img", size, f"{stage}/{name}.dev", original, form)
        if settings.may_reboot:
            disks["witness"] = Disk(f"{stage}/witness.img", WITNESS_SIZE, f"{stage}/witness.dev")
        for disk in disks.values():
            disk.wait_until_made(keep_images)
        return cls(**disks)

    def wait_until_unmounted(self) -> None:
        for disk in filter(None, [*self.all, self.witness]):
            disk.wait_until_unmounted()

    @property
    def all(self) -> list[Storage]:
        """These are the disks that the host's programs write to."""
        return [self.system, self.home, self.engine]

    @property
    def are_real(self) -> bool:
        return isinstance(self.system, Disk)
