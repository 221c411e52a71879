version: 1
title: An instance survives a restart of the Docker engine, and the first status after it
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: engine restart
    do:
      - restart-engine
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - registry-entry: preserved
      - container: preserved
