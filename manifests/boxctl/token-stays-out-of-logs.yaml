version: 1
title: A connect that fails leaves the token in no log
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: exec fails
    do:
      - shim: {program: docker, args: ^exec, action: fail}
      - tool: {verb: connect, exit: nonzero, env: {BOXCTL_TOKEN: "${{ canary }}"}}
    expect:
      - secrets: hidden
      - records: {path: "~/.boxctl/logs/${{ name }}/boxctl.jsonl", any: {type: connect_failed}}
