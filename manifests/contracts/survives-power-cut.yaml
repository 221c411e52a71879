version: 1
title: A power cut just after a create loses neither that instance's state nor an older instance
contract: {strikes: create}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  - name: power cut
    do:
      - tool: {verb: create, name: "${{ name }}b"}
      - power-cut
    expect:
      - registry-entry: {id: older entry, state: preserved, may-gain: true}
      - registry-entry: {id: newer entry, state: present, name: "${{ name }}b"}
      - container: preserved
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: preserved
      - container: preserved
  # Recovery could put a new, empty file in the place of one that was lost.
  - name: before recovery
    expect:
      - nothing-lost: {since: onboard, only-gone: true, eventually: 3s}
  - name: recovery
    expect:
      - recovers
  # A service may be in the middle of writing one of its own files.
  - name: data
    expect:
      - nothing-lost: {since: onboard, eventually: 3s}
  - name: carrying on
    do:
      - tool: {id: destroy, verb: destroy}
      - tool: {id: create, verb: create, name: "${{ name }}c"}
    expect:
      - registry-entry: {id: old entry, state: absent}
      - registry-entry: {id: new entry, state: present, name: "${{ name }}c"}
      - works: {name: "${{ name }}c"}
