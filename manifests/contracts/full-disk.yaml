version: 1
title: Commands run on a full disk lose nothing
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: full disk
    do:
      - fill-disk
      - tool: {verb: create, name: "${{ name }}b", exit: any}
      - tool: {id: status, verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: preserved
      - container: preserved
