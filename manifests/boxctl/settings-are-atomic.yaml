version: 1
title: A kill while the settings are being written leaves the old file whole
phases:
  - name: onboard
    do:
      - tool: {verb: create-pair, args: --agent-memory 64m}
  - name: killed
    do:
      - tool:
          verb: resources-set
          interrupt: {by: KILL, write: ~/.boxctl/settings/*}
    expect:
      - file: {path: "~/.boxctl/settings/${{ name }}.env", state: preserved}
  - name: status
    do:
      - tool: status
    expect:
      - container: {state: preserved, since: onboard, fields: [limits]}
