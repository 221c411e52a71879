version: 1
title: After a power cut a service still waits for the one that it depends on to be healthy
phases:
  - name: up
    do:
      - tool: {verb: create, env: {COMPOSE_FILE: "${{ fixture }}/ordered.yaml"}}
    require:
      - volume: {file: starts, equals: after the db, eventually: 10s}
  - name: power cut
    do:
      - power-cut: nothing
    require:
      - volume: {file: starts, matches: '(?s)db.*db', eventually: 10s}
    expect:
      - volume: {file: starts, lacks: before the db}
