version: 1
title: Status and connect succeed on a healthy sandbox
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - container: running
  - name: commands
    do:
      - tool: {id: status, verb: status}
      - tool: {id: connect, verb: connect}
    expect:
      - output: {of: status, contains: "Phase: Ready"}
      - registry-entry: present
