version: 1
title: A probe's descendant that keeps the pipes open does not stall whoever reads status
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: pipes held
    do:
      - shim: {program: docker, args: ^exec, action: hold-pipes}
      - tool: {verb: status, within: 10s}
    expect:
      - output: {contains: ["box: ${{ name }}", "health: healthy"]}
      - leftovers: pipes
