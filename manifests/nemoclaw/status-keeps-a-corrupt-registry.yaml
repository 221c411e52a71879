version: 1
title: Status leaves a registry that it cannot read as it is, so that a person can still repair it
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  - name: damage
    do:
      - damage-file: {path: "${{ registry_file }}", how: truncate}
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 60s}
    expect:
      - file: {path: "${{ registry_file }}", state: preserved}
