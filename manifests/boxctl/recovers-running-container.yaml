version: 1
title: A gateway fresh from boot is told of a container that already runs, and nothing else changes
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: reboot
    do:
      - reboot
    require:
      - container: running
      - command: {verb: gateway, args: status, contains: healthy}
      - command: {verb: gateway, args: "get ${{ name }}", exit: 1, contains: not found}
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: preserved
      - container: preserved
      - unchanged
      - output: {contains: [already-running, "health: healthy"]}
      - command: {verb: gateway, args: "get ${{ name }}"}
