version: 1
title: Status leaves a healthy instance unchanged
contract: {strikes: status}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
  # `works` may run the first status, so what it changes counts too.
  - name: ready
    require:
      - works
  - name: status
    do:
      - tool: {verb: status, within: 30s}
    expect:
      - unchanged: {since: onboard, unless-slow: true, unless-open: true}
