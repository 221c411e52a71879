version: 1
title: A corrupt registry is left as it is, and the containers stay
contract: {about: a readable registry, strikes: [create, status]}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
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
