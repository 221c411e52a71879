version: 1
title: With the engine hung, status returns in time, exits non-zero and says something
contract: {about: containers, strikes: status}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  - name: engine hung
    do:
      - break-api: {call: "*", action: hold, onward: true}
      - tool: {verb: status, exit: nonzero, within: 30s}
    expect:
      - output: {empty: false}
      - registry-entry: preserved
      - container: preserved
