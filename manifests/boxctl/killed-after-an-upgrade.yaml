version: 1
title: The first command of a new release can be killed at any write, and the previous release's box is kept
phases:
  - name: onboard
    do: [tool: create, put-data]
  - name: killed
    do:
      - upgrade-tool
      - tool: {verb: create, name: "${{ name }}b", interrupt: {by: KILL, write: ~/.boxctl/*boxes.json*}}
    expect: [promise: [entry, neighbour]]
