version: 1
title: Status does not call a stopped or removed instance healthy
contract: {strikes: status}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  # What differs between these two, such as a counter, is no sign of anything.
  - name: healthy
    do:
      - tool: {id: first, verb: status, within: 30s}
      - tool: {id: second, verb: status, within: 30s}
  - name: stopped
    do:
      - stop-instance
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - truthful: {healthy: [first, second], since: healthy}
  - name: removed
    do:
      - stop-instance: {remove: true}
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - truthful: {healthy: [first, second], since: healthy}
