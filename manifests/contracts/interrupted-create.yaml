version: 1
title: A create that was killed half-way can be run again, at the latest after a destroy
contract: {about: [containers, state], strikes: create}
phases:
  - name: interrupt
    do:
      - tool:
          verb: create
          interrupt: {by: KILL, halfway: true}
    expect: [promise: [status, entry, rerun, works]]
