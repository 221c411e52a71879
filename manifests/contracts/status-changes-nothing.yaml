version: 1
title: Status leaves a healthy instance unchanged
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: status
    do:
      - tool: {verb: status, within: 30s}
    expect:
      - unchanged
