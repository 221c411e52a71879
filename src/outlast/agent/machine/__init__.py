"""What a disposable host has in place of hardware and a system: disks, a root, an init and a power switch.

A host is three disks and a series of boots. The `keeper` owns the disks and the cgroup, and lives as long as the
harness holds its lifeline. For each boot, `power` makes new namespaces, `root` lays the host's writes over the
machine's files, and `init` becomes PID 1 and starts the agent, whose extra abilities are in `operations`. A reboot ends
the processes in order and syncs the disks. A power cut freezes the processes and stops the disks dead. Either way the
next boot has only what reached the disks, as on a real machine. A base (`bases`) is the disks of a host that was set up
and shut down, and other hosts boot from copies of them.

The host runs the machine's kernel, so four things must always hold. In a `guest` the same goes for the guest's kernel,
except that a host which has its `own_kernel` is not kept from that.

1. Nothing on the host changes the machine. Writes go to the host's disks, and `capabilities`, `device_filter` and
   `kernel_guard` keep root from the kernel's settings, its clock and its devices. That stops what installers
   ordinarily do, and not a program that sets out to escape.
2. Nothing outlives the lifeline. The disks have no name on the machine, the mounts are in the keeper's namespace, and
   the processes die with PID 1. What SIGKILL leaves, such as an empty cgroup, is in the harness's ledger.
3. Only the tool and the scenario decide what a power cut loses. Outlast's own files and Docker's are on a disk apart,
   and `flushes` notices a `sync` from outside, after which the cut counts for nothing. `writeback` keeps an older
   kernel from saving the tool's writes early.
4. Every wait has a limit. When the host itself fails, or runs into a limit of its own, the harness is told why, so
   that the tool is not blamed.

The `engine` of a host without systemd is `dormant` until its first use. One that has ever run starts at every boot,
because it may have containers to bring back. So a dormant engine holds no objects, and a snapshot need not wake it.
"""
