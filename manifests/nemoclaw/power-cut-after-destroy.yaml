version: 1
title: A power cut just after one sandbox is destroyed leaves the entries of the others
phases:
  - name: onboard
    do:
      - tool: {verb: create, name: "${{ name }}b"}
      - tool: create
    require:
      - registry-entry: present
      - registry-entry: {id: neighbour, state: present, name: "${{ name }}b"}
  - name: power cut
    do:
      - tool: destroy
      - power-cut
    expect:
      - registry-entry: {state: preserved, name: "${{ name }}b"}
