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
single:
  title: A create that meets a full disk works once there is room, and a full disk then loses nothing
  phases:
    - name: full disk
      do:
        - fill-disk: {id: full}
        - tool: {id: tool, verb: create, exit: any}
        - lift: full
      expect: [promises: {waive: [census, destroy]}]
    - name: data
      do: [put-data]
    - name: full again
      do:
        - fill-disk: {id: full again}
        - tool: {id: status, verb: status, exit: any, within: 30s}
        - lift: full again
      expect: [promises: {waive: [census, destroy]}]
