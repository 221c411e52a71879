version: 1
title: With no arguments tx9 returns in bounded time when the engine is hung
phases:
  - name: engine hung
    do:
      - break-api: {call: "*", action: hold, onward: true}
      - tool: {args: [], within: 15s}
    expect:
      - output: {stream: stderr, empty: false}
