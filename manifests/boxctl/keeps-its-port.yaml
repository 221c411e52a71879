version: 1
title: An instance that was given a port still has it when it is brought back
phases:
  - name: onboard
    do: [tool: {verb: create, args: --port 9000}, put-data]
  - name: killed
    do: [kill-container]
    expect: [promise: [settings, recovers]]
