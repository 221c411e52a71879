version: 1
title: Status of a box on another gateway starts nothing, although the variable that named it is unset
phases:
  - name: onboard
    do:
      - tool: {verb: gateway, args: stop}
      - tool: {verb: gateway, args: start, env: {BOXCTL_GATEWAY: other}}
      - tool: {verb: create, env: {BOXCTL_GATEWAY: other}}
    require:
      - registry-entry: {fields: {gateway: other}}
  - name: status
    do:
      - tool: status
    expect:
      - unchanged
