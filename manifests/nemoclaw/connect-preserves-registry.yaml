version: 1
title: When a healthy gateway does not know a sandbox, connect keeps its registry entry
phases:
  - name: onboard
    do:
      - tool: create
      - remove-container
    require:
      - command: {run: openshell status, contains: "Status: Connected"}
      - command: {run: "openshell sandbox get ${{ name }}", exit: 1, contains: sandbox not found}
  - name: connect
    do:
      - tool: {verb: connect, exit: nonzero, within: 60s}
    expect:
      - registry-entry: preserved
      # Connect can also exit before it asks the gateway, which would keep the entry too.
      - output: has been preserved
