version: 1
title: A create that was killed half-way can be run again
phases:
  - name: interrupt
    do:
      - tool:
          verb: create
          interrupt: {by: KILL, api: POST /containers/create, when: after}
  - name: rerun
    do:
      - tool: create
    expect:
      - registry-entry: present
      - container: running
