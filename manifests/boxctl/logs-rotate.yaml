version: 1
title: Logs are JSON Lines, rotated by size, with the newest records kept
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: much output
    do:
      - tool: {verb: run, args: seq 200, env: {BOXCTL_LOG_MAX_BYTES: 2048}}
      - tool: {verb: logs, args: --json}
    expect:
      - file: {id: rotated, path: "~/.boxctl/logs/${{ name }}/agent.jsonl.1", mode: 0600}
      - file: {path: "~/.boxctl/logs/${{ name }}/agent.jsonl.3", state: absent}
      - records: {path: "~/.boxctl/logs/${{ name }}/agent.jsonl", all: {source: agent}}
      - records: {any: {message: 200}, none: {message: 1}}
