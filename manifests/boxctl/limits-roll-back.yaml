version: 1
title: If the second container's update fails, both containers and the saved settings are as before
phases:
  - name: onboard
    do:
      - tool: {verb: create-pair, args: --agent-memory 64m}
  - name: second update fails
    do:
      - break-api: {call: POST /containers/*/update, nth: 2}
      - tool: {verb: resources-set, exit: nonzero}
    expect:
      - container: {state: preserved, fields: [limits]}
      - file: {path: "~/.boxctl/settings/${{ name }}.env", state: preserved}
