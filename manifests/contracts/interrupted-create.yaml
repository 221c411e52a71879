version: 1
title: A create that was killed half-way can be run again
contract: {about: [containers, state], strikes: create}
phases:
  - name: interrupt
    do:
      - tool:
          verb: create
          interrupt: {by: KILL, halfway: true}
  - name: rerun
    do:
      - tool: create
    expect:
      - registry-entry: present
      - container: present
      - works
