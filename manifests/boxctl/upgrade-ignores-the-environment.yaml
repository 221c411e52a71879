version: 1
title: An upgrade over an older release's box keeps it, whatever the caller's environment says
phases:
  - name: onboard
    do:
      - tool: {verb: create, build: release-0}
      - tool: {verb: connect, build: release-0, args: "-- sh -c 'echo workspace > /data/marker'"}
    require:
      - container: {state: running, limits: {memory: 0}}
  - name: upgrade
    do:
      - tool: {verb: upgrade, exit: any, env: {BOXCTL_IMAGE: "not/here:1"}}
    expect:
      - container: {state: running, count: 1, limits: {memory: 256m}}
      - registry-entry: preserved
      - volume: {state: preserved, file: marker}
