version: 1
title: An instance survives a reboot, and the first status after it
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
    expect:
      - registry-entry: preserved
      - container: preserved
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: preserved
      - container: preserved
