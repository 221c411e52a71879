version: 1
title: Limits can be set, shown and reset on running containers
phases:
  - name: onboard
    do:
      - tool: create-pair
  - name: set
    do:
      - tool: resources-set
    expect:
      - container: {id: agent, role: agent, limits: {cpus: 0.75, memory: 96m}}
      - container: {id: executor, role: executor, limits: {cpus: 0.25, memory: 48m}}
      - container: {state: preserved, fields: [started]}
      - command: {verb: resources-show, contains: ["agent: cpus 0.75, memory 96m", "executor: cpus 0.25, memory 48m"]}
  - name: reset
    do:
      - tool: resources-reset
    expect:
      - container: {state: preserved, since: onboard, fields: [limits, started]}
