version: 1
title: Capturing a workload's output keeps its signals and its exit code
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: exit code
    do:
      - tool: {verb: run, args: "sh -c 'exit 7'", exit: 7}
    expect:
      - records: {path: "~/.boxctl/logs/${{ name }}/agent.jsonl", any: {type: process_exit, code: 7}}
  - name: signal
    do:
      - tool:
          verb: run
          args: [sh, -c, 'trap "echo got TERM; exit 42" TERM; echo ready; while :; do sleep 0.1; done']
          interrupt: {by: TERM, output: ^ready}
          exit: 42
          within: 20s
    expect:
      - output: got TERM
