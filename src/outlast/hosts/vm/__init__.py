"""The host `vm`: a disposable host inside a QEMU guest. It needs no privilege, and has a kernel of its own.

A `guest` has no image. It boots a `kernel` of the distribution with a small `initrd`, and mounts the machine's files
from the `file_server`, which shows it only what is in the `view`. Its first process, `outlast.agent.machine.guest`,
starts the same keeper that `isolated` has, once for each `host`. So a reboot or a power cut does not restart the guest.

The hosts of a run share one guest, in which they are kept from the kernel as they are on the machine. A scenario that
changes the kernel or its clock has a guest to itself, with no such guards. It need not say so beforehand: its first
attempt is held in the shared guest, and the scenario starts again.
"""
