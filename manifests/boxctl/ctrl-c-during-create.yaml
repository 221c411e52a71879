version: 1
title: After Ctrl-C in the middle of a create, the same command finishes the job and leaves nothing
phases:
  - name: interrupt
    do:
      - tool:
          verb: create-pair
          args: --port 18789
          interrupt: {by: INT, output: starting the executor}
    require:
      - port: 18789
  - name: rerun
    do:
      - tool: {verb: create-pair, args: --port 18789}
    expect:
      - container: {state: running, count: 2}
      - registry-entry: {fields: {port: 18789}}
  - name: destroy
    do:
      - tool: destroy
    expect:
      - container: absent
      - port: {port: 18789, state: free}
