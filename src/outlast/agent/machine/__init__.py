"""What a disposable host has in place of hardware and a system: disks, a root, an init and a power switch."""
