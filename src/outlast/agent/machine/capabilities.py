"""The rights that root does not have on a disposable host, because they act on the machine as a whole."""

from __future__ import annotations

import contextlib
import ctypes
import struct

from .. import linux, processes

SYS_ADMIN = 21
# Each is given with its number. The names are those of capabilities(7).
WITHHELD = {
    "sys_module": 16,
    "sys_rawio": 17,
    "sys_pacct": 20,
    "sys_boot": 22,
    "sys_time": 25,
    "sys_tty_config": 26,
    "audit_control": 30,
    "mac_override": 32,
    "mac_admin": 33,
    "syslog": 34,
    "wake_alarm": 35,
    "block_suspend": 36,
    "audit_read": 37,
}
NO_LOGIN = 0xFFFFFFFF
HEADER = struct.pack("Ii", 0x20080522, 0)  # This asks capget(2) and capset(2) for version 3, about the caller.
SETS = struct.Struct("6I")  # These are the effective, permitted and inheritable sets, in two halves.


def withhold() -> None:
    """No program that the caller starts from now on can have them."""
    # Nobody has logged in on a new host. With the caller's login id, a login there would need `audit_control`.
    with contextlib.suppress(OSError), open("/proc/self/loginuid", "w") as file:
        file.write(str(NO_LOGIN))
    for number in WITHHELD.values():
        linux.prctl(linux.PR_CAPBSET_DROP, number)
    # Root would get back whatever is inheritable, and older Docker engines make all of a container's rights so.
    sets = ctypes.create_string_buffer(SETS.size)
    linux.call("capget", HEADER, sets)
    effective_low, permitted_low, _, effective_high, permitted_high, _ = SETS.unpack(sets.raw)
    linux.call("capset", HEADER, SETS.pack(effective_low, permitted_low, 0, effective_high, permitted_high, 0))


def has(pid: int, capability: int) -> bool:
    effective = processes.read_proc(f"{pid}/status").partition(b"\nCapEff:")[2].split()
    return bool(effective) and bool(int(effective[0], 16) >> capability & 1)
