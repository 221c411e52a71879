version: 1
title: With the container stopped and its port held by another program, status says so and exits non-zero
phases:
  - name: onboard
    do:
      - tool: {verb: create, args: --port 18789}
    require:
      - port: 18789
  - name: port taken
    do:
      - stop-container
      - hold-port: 18789
      - tool: {verb: status, exit: nonzero, within: 30s}
    expect:
      - output: {contains: ["${{ name }}", not verified, address already in use]}
      - container: preserved
      - command: {verb: list, contains: "${{ name }}"}
