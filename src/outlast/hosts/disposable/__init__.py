"""The hosts that are made for one scenario and then thrown away.

`host` drives a keeper, which is the program in `outlast.agent.machine` that builds and boots such a host. `isolated`
starts the keeper as a child process, `container` starts it in a container, and `outlast.hosts.vm` in a guest. A run
gets its hosts from a `backend`. `needed_paths` chooses what a host sees of this machine, and `base_store` keeps the
disks that a profile's `setup` has made.
"""
