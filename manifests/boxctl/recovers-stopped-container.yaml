version: 1
title: Status starts a container that is stopped
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: stopped
    do:
      - stop-container
      - tool: {verb: status, within: 30s}
    expect:
      - container: {state: preserved, fields: [name, state]}
      - output: started-stopped-original
