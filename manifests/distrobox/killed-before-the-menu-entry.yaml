version: 1
title: A second `create` finishes what a killed one began
phases:
  - name: killed
    do:
      - tool: {verb: create, interrupt: {by: KILL, api: POST /containers/create, when: after}}
  - name: again
    do:
      - tool: create
    expect:
      - file: ~/.local/share/applications/${{ name }}.desktop
