version: 1
title: A volume over its budget gets a warning, and nothing is blocked
phases:
  - name: onboard
    do:
      - tool: {verb: create, args: --agent-volume-budget 64k}
      - tool: {verb: connect, args: -- dd if=/dev/zero of=/data/big bs=1k count=256}
  - name: over budget
    do:
      - tool: status
    expect:
      - output: {contains: [OVER, "health: healthy"]}
      - command: {verb: connect, args: -- cp /data/big /data/bigger}
