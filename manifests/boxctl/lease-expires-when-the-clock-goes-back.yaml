version: 1
title: A lease expires on time although the clock has gone back
phases:
  - name: clock goes back
    do:
      - tool: {args: lease 2}
      - set-clock: -1h
    expect:
      - command: {args: lease 2, eventually: 3s}
