version: 1
title: With the sandbox's agent down, status exits and lets go of its pipes, and still shows the registry's data
phases:
  - name: onboard
    do:
      - tool: create
      - tool: stop-agent
    require:
      - command: {run: "openshell sandbox get ${{ name }}", contains: "Phase: Ready"}
      - command: {run: curl, in-container: true, exit: 7}
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 20s}
    expect:
      - output: {contains: ["${{ name }}", compatible-endpoint]}
      - registry-entry: preserved
