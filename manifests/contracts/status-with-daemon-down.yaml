version: 1
title: With the tool's daemon frozen or dead, status returns in time and does not call a broken instance healthy
contract: {strikes: status, usually-about: a daemon}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [works]
  - name: healthy
    do:
      - tool: {id: first, verb: status, within: 30s}
      - tool: {id: second, verb: status, within: 30s}
    expect: [works]
  - name: frozen
    do:
      - stop-daemon: {freeze: true}
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - truthful: {healthy: [first, second], unless-it-works: true}
  - name: killed
    do:
      - stop-daemon
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - truthful: {healthy: [first, second], unless-it-works: true}
