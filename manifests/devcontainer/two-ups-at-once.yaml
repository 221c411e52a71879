version: 1
title: Two `up` commands for one workspace make one container
phases:
  - name: race
    do:
      - race: {verb: create, same-instance: true, before: name, exit: any, hold-for: 30s}
    expect:
      - container: {count: 1, stays: 10s}
