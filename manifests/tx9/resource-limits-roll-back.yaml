version: 1
title: If the executor's update fails, both containers and the saved settings are as before
phases:
  - name: create
    do:
      - tool: {verb: create, args: --agent-cpus 2 --executor-cpus 1}
  - name: second update fails
    do:
      - break-api: {call: POST /containers/*/update, nth: 2}
      - tool: {verb: resources-set, exit: nonzero}
    expect:
      - container: {state: preserved, fields: [limits]}
      - registry-entry: preserved
