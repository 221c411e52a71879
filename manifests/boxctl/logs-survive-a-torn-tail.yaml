version: 1
title: NUL bytes that an unclean shutdown leaves in a log cost no intact record
phases:
  - name: onboard
    do:
      - tool: create
      - tool: {verb: run, args: echo before}
  - name: unclean shutdown
    do:
      - power-cut: nothing
      - damage-file: {path: "~/.boxctl/logs/${{ name }}/agent.jsonl", how: nul-tail}
      - tool: {id: more, verb: run, args: echo after}
      - tool: {verb: logs, args: --json}
    expect:
      - records: {any: {message: before}}
      - records: {any: {message: after}}
