version: 1
title: A full disk loses nothing, and the tool works once there is room
contract: {strikes: create}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  - name: full disk
    do:
      - fill-disk: {id: full}
      - tool: {id: tool, verb: create, name: "${{ name }}b", exit: any}
      - tool: {id: status, verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: {state: preserved, may-gain: true}
      - container: preserved
  - name: room
    do:
      - lift: full
    expect:
      - one-of:
          id: honest create
          lists:
            - [output: {of: tool, exit: nonzero}]
            - [registry-entry: {state: present, name: "${{ name }}b"}, works: {name: "${{ name }}b"}]
      - one-of: {id: older instance, lists: [[works: {eventually: 5s}], [recovers]]}
  - name: data
    expect:
      - nothing-lost: {since: onboard, eventually: 3s}
  - name: carrying on
    do:
      - tool: {id: create, verb: create, name: "${{ name }}c"}
    expect:
      - registry-entry: {state: present, name: "${{ name }}c"}
      - works: {name: "${{ name }}c"}
