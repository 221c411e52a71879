version: 1
title: Uninstall ends the gateway's process and frees what it listened on
phases:
  - name: bare host
    do:
      - tool: {verb: gateway, args: stop}
    require:
      - process: {matches: gateway start, state: absent, eventually: 5s}
  - name: install
    do:
      - tool: {verb: gateway, args: start}
      - tool: {verb: create, args: --port auto}
    require:
      - process: gateway start
  - name: uninstall
    do:
      - tool: {args: uninstall --yes}
    expect:
      - leftovers: {since: bare host}
      - file: {path: ~/.boxctl, state: absent}
