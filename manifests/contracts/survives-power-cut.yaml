version: 1
title: A power cut just after a create loses neither that instance's entry nor an older instance
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: power cut
    do:
      - tool: {verb: create, name: "${{ name }}b"}
      - power-cut
    expect:
      - registry-entry: {id: older entry, state: preserved}
      - registry-entry: {id: newer entry, state: present, name: "${{ name }}b"}
      - container: preserved
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: preserved
      - container: preserved
