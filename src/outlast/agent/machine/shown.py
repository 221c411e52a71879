"""Which of the machine's files a host sees.

The host's root is an overlay of the machine's. It lacks the machine's other mounts, its temporary folders and,
because they are hidden here, people's homes. What the run needs of those is bound in, always from an overlay and never
from the machine's own file system. Through an overlay, a socket or a pipe leads nowhere, and no real file can change.
"""

from __future__ import annotations

import contextlib
import os
import stat
import urllib.parse

from .. import linux
from ..files import is_within
from ..linux import bind, folder
from .settings import Settings

FRESH = ("/tmp", "/run", "/dev/shm")  # These are in memory, so each boot finds them empty.
KERNELS = ("/proc", "/sys", "/dev")
SYSTEM_MOUNTS = ("/var", "/var/lib", "/var/tmp", "/var/log")  # No system runs without these.
WRITES = "shown"  # This folder of the system's disk has what was written to each overlay.
# No overlay can be put on FAT or exFAT. They hold no sockets, so they are bound as they are.
FAT_MAGIC_NUMBERS = (0x4D44, 0x2011BAB0)


def hide_homes(upper: str, homes: list[str], mount_point: str = "") -> None:
    """Give an overlay an empty folder in the place of each. Call this before that is mounted."""
    for home in homes:
        if is_within(home, mount_point) and not any(is_within(home, top) for top in (*FRESH, *homes) if top != home):
            _copy_folders(home, upper, mount_point)
            os.setxattr(upper + home.removeprefix(mount_point), "trusted.overlay.opaque", b"y")


def _copy_folders(path: str, upper: str, mount_point: str) -> None:
    """Make this folder and those above it, each with the owner and the mode that it has on the machine."""
    copy = upper + path.removeprefix(mount_point)
    if os.path.lexists(copy):
        return
    _copy_folders(os.path.dirname(path), upper, mount_point)
    status = os.stat(path)
    os.mkdir(copy)
    os.chown(copy, status.st_uid, status.st_gid)
    os.chmod(copy, stat.S_IMODE(status.st_mode))


def reveal_var(root: str, stage: str, system: str, homes: list[str]) -> list[str]:
    """A server may have each of the system's mounts on a disk of its own. Return those that it has."""
    mounts = linux.mounts()
    separate: list[str] = [path for path in SYSTEM_MOUNTS if path in mounts]
    for path in separate:
        hide_homes(_upper_of(path, system), homes, path)
        bind(_overlay_of(path, stage, system), root + path)
    return separate


def reveal(root: str, stage: str, system: str, settings: Settings, there: list[str]) -> list[str]:
    """Bind in the shared paths that the root lacks, and return them. `system` is the top of the system's disk.

    The mounts that are `there` have been revealed already, apart from the homes in them.
    """
    mounts = linux.mounts()
    revealed: list[str] = []
    for path in missing(settings.shared, settings.homes, mounts):
        source = _mount_of(path, mounts)
        if any(is_within(path, earlier) and _mount_of(earlier, mounts) == source for earlier in revealed):
            continue
        is_in_a_home = any(is_within(path, home) for home in settings.homes)
        if source in there and not is_in_a_home:
            continue
        folder(root + os.path.dirname(path))
        if os.path.islink(path):
            with contextlib.suppress(FileExistsError):
                os.symlink(os.readlink(path), root + path)
            continue
        if os.path.isfile(source) or linux.magic_number(source) in FAT_MAGIC_NUMBERS:
            bind(path, root + path, read_only=True)
        else:
            # The overlay of a mount that is there already hides its homes, so this takes one that does not.
            overlay = _overlay_of(f"{source}/" if source in there else source, stage, system)
            bind(os.path.join(overlay, os.path.relpath(path, source)), root + path)
        revealed.append(path)
    return revealed


def places_written(system: str) -> dict[str, str]:
    """Each folder that has the writes to an overlay, with the path at which the host sees them."""
    names = os.listdir(folder(f"{system}/{WRITES}"))
    return {f"{system}/{WRITES}/{name}/upper": _mount_point_named(name).rstrip("/") for name in names}


def missing(shared: list[str], homes: list[str], mounts: list[str]) -> list[str]:
    """What has to be bound in for the shared paths to show, with each folder before what is in it."""
    found: set[str] = set()
    for path in filter(os.path.lexists, shared):
        is_fresh = any(is_within(path, top) for top in FRESH)
        if not is_fresh and any(is_within(path, top) for top in KERNELS):
            continue
        if path in FRESH or any(is_within(home, path) for home in homes):
            found |= set(missing(_parts_of(path, homes), homes, mounts))
        elif any(is_within(path, home) for home in homes):
            found.add(path)
        else:
            found |= _surroundings(path, homes, mounts)
    return sorted(path for path in found if os.path.islink(path) or os.path.isfile(path) or os.path.isdir(path))


def _parts_of(path: str, homes: list[str]) -> list[str]:
    """A suite may be a whole home, or /tmp. Then its parts are shown, apart from homes and dot files."""
    parts = [entry.path for entry in os.scandir(path) if not entry.name.startswith(".")]
    return [part for part in parts if part not in homes and part not in (*FRESH, *KERNELS)]


def _surroundings(path: str, homes: list[str], mounts: list[str]) -> set[str]:
    """Outside the homes, a tool gets the whole of its mount, or of its folder in /tmp, unless that holds a home."""
    tops = {point for point in mounts if is_within(path, point) and point not in ("/", "/dev", *FRESH)}
    for fresh in FRESH:
        if is_within(path, fresh):
            tops.add(f"{fresh}/{path.removeprefix(f'{fresh}/').partition('/')[0]}")
    return {path if any(is_within(home, top) for home in homes) else top for top in tops}


def _mount_of(path: str, mounts: list[str]) -> str:
    return max((point for point in mounts if is_within(path, point)), key=len, default="/")


def _overlay_of(mount_point: str, stage: str, system: str) -> str:
    """Return where this boot's overlay of one of the machine's mounts is, after mounting it if need be."""
    name = _name_of(mount_point)
    merged = f"{stage}/shown/{name}/merged"
    if not os.path.ismount(folder(merged)):
        lower, upper = f"{stage}/shown/{name}/lower", _upper_of(mount_point, system)
        bind(mount_point, lower)
        work = folder(f"{system}/{WRITES}/{name}/work")
        linux.mount("overlay", merged, "overlay", options=f"lowerdir={lower},upperdir={upper},workdir={work}")
    return merged


def _upper_of(mount_point: str, system: str) -> str:
    """The overlay's top has the mode of this folder, which for /var/tmp must let everybody write."""
    upper = f"{system}/{WRITES}/{_name_of(mount_point)}/upper"
    if not os.path.exists(upper):
        os.chmod(folder(upper), stat.S_IMODE(os.stat(mount_point).st_mode) | 0o755)
    return upper


def _name_of(mount_point: str) -> str:
    """It has no slash, and no comma or colon, which would mean something among an overlay's options."""
    return urllib.parse.quote(os.fsencode(mount_point), safe="")


def _mount_point_named(name: str) -> str:
    return os.fsdecode(urllib.parse.unquote_to_bytes(name))
