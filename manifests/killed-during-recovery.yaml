version: 1
title: A start that is killed while it brings a dead instance back loses nothing
phases:
  - name: onboard
    do: [tool: create, put-data]
  - name: killed
    do: [kill-container]
  - name: killed again
    do:
      - tool: {verb: start, interrupt: {by: KILL, api: POST /containers/*/start}}
    expect: [promises: {since: onboard}]
