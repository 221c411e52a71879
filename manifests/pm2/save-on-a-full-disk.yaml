version: 1
title: A save that meets a full disk keeps the apps that were saved before
# The contract `full-disk` runs `create` again once there is room, and that repairs the dump from the daemon's memory.
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
  - name: full disk
    do:
      - fill-disk
      - tool: {args: save, exit: any}
    expect:
      - registry-entry: present
