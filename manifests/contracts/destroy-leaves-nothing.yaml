version: 1
title: Destroy leaves nothing of an instance, and spares its neighbour
phases:
  - name: neighbour
    do:
      - tool: {verb: create, name: "${{ name }}b"}
    require:
      - container: {state: running, name: "${{ name }}b"}
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: destroy
    do:
      - tool: destroy
    expect:
      - registry-entry: absent
      - container: absent
      - leftovers: {since: neighbour}
      - registry-entry: {id: neighbour's entry, state: preserved, name: "${{ name }}b"}
      - container: {id: neighbour's container, state: preserved, name: "${{ name }}b", fields: [state]}
