version: 1
title: List works while probing is degraded
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: degraded
    do:
      - break-api: {call: "*", onward: true}
      - tool: {id: status, verb: status, exit: nonzero, within: 30s}
      - tool: {verb: list, within: 10s}
    expect:
      - output: ${{ name }}
