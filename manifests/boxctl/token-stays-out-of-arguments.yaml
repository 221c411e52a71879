version: 1
title: The token reaches the box, and no process's arguments
phases:
  - name: create
    do:
      - tool: {verb: create, env: {BOXCTL_TOKEN: "${{ canary }}"}}
    expect:
      - secrets: hidden
      - command: {run: env, in-container: true, contains: "BOXCTL_TOKEN=${{ canary }}"}
