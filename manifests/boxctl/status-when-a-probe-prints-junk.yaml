version: 1
title: Status does not take an answer that it cannot read for health
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: junk
    do:
      - shim: {program: docker, args: ^exec, action: junk}
      - tool: {verb: status, exit: nonzero, within: 30s}
    expect:
      - output: {contains: not verified, lacks: "health: healthy"}
