version: 1
title: With no arguments boxctl prints a sorted overview, in bounded time when the engine is hung or down
phases:
  - name: overview
    do:
      - tool: {id: b, verb: create, name: "${{ name }}b"}
      - tool: {id: a, verb: create, name: "${{ name }}a"}
      - tool: {args: []}
    expect:
      - output: {matches: '\A${{ name }}a\trunning\n${{ name }}b\trunning'}
  - name: engine hung
    do:
      - break-api: {id: hang, call: "*", action: hold, onward: true}
      - tool: {args: [], exit: nonzero, within: 10s, env: {BOXCTL_PROBE_SECONDS: 1}}
      - lift: hang
    expect: &unknown
      - output: {matches: '\A${{ name }}a\tunknown\n${{ name }}b\tunknown'}
  - name: engine down
    do:
      - stop-engine
      - tool: {args: [], exit: nonzero, within: 10s}
    expect: *unknown
