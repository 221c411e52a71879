"""The hosts that are made for one scenario and then thrown away.

`host` drives a keeper, which is the program in `outlast.agent.machine` that builds and boots such a host. `isolated`
starts the keeper as a child process, and `container` starts it in a container. `needed_paths` chooses what the host
sees of this machine, and `base_store` keeps the disks that a profile's `setup` has made.
"""
