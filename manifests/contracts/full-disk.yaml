version: 1
title: A full disk loses nothing, and the tool works once there is room
contract: {strikes: create}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: full disk
    do:
      - fill-disk: {id: full}
      - tool: {id: tool, verb: create, name: "${{ name }}b", exit: any}
      - tool: {id: status, verb: status, exit: any, within: 30s}
      - lift: full
    expect: [promises: {waive: [census, destroy]}]
