version: 1
title: A timer that has come due during a suspend goes off when the host wakes
phases:
  - name: set the timer
    do:
      - tool: {args: stop-after 3600}
    require:
      - command: {args: gateway status}
  - name: a night's suspend
    do:
      - suspend: 8h
    expect:
      - command: {args: gateway status, exit: 1, eventually: 3s}
