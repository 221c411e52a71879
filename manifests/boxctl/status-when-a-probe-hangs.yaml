version: 1
title: A probe that hangs and forks neither stalls status nor is left behind
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: probe hangs
    do:
      - shim: {program: docker, args: ^exec, action: hang, fork: true, ignore-term: true}
      - tool: {verb: status, exit: nonzero, within: 15s, env: {BOXCTL_PROBE_SECONDS: 2}}
    expect:
      - output: {contains: ["box: ${{ name }}", "image: outlast/busybox", not verified], lacks: "health: healthy"}
      - leftovers: none
