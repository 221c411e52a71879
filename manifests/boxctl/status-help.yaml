version: 1
title: Status --help shows the public usage and changes nothing
phases:
  - name: onboard
    do:
      - tool: create
      - stop-container
  - name: help
    do:
      - tool: {verb: status, args: --help, within: 10s}
    expect:
      - unchanged
      - output: {matches: "^usage: boxctl status .*name$", lacks: "health:"}
