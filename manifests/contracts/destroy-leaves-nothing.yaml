version: 1
title: Destroy leaves nothing of an instance, and spares its neighbour
contract: {strikes: destroy}
phases:
  - name: neighbour
    do:
      - tool: {verb: create, name: "${{ name }}b"}
    require:
      - works: {name: "${{ name }}b"}
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  - name: destroy
    do:
      - tool: destroy
    expect:
      - registry-entry: absent
      - container: absent
      # A process that was told to end may take a while.
      - leftovers: {since: neighbour, eventually: 10s}
      - registry-entry: {id: neighbour's entry, state: preserved, may-gain: true, name: "${{ name }}b"}
      - container: {id: neighbour's container, state: preserved, name: "${{ name }}b", fields: [state]}
  - name: afterwards
    expect:
      - leftovers: {id: files, kind: files, since: neighbour}
      - works: {id: neighbour works, name: "${{ name }}b"}
