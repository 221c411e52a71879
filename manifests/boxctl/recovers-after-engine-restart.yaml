version: 1
title: A box that could not be checked while the engine was away recovers when it is back
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: engine away
    do:
      - stop-engine: {id: outage}
      - tool: {verb: status, exit: nonzero}
      - lift: outage
      - tool: {verb: gateway, args: restart}
  - name: engine back
    do:
      - tool: {verb: status, within: 30s}
    expect:
      - container: {state: preserved, since: onboard, fields: [state]}
      - registry-entry: {state: preserved, since: onboard}
