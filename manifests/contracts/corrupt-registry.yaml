version: 1
title: A corrupt registry is left as it is, and the containers stay
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: damage
    do:
      - damage-file: {path: "${{ registry_file }}", how: garbage}
  - name: commands
    do:
      - tool: {verb: create, name: "${{ name }}b", exit: any}
      - tool: {id: status, verb: status, exit: any, within: 30s}
    expect:
      - file: {path: "${{ registry_file }}", state: preserved}
      - container: preserved
