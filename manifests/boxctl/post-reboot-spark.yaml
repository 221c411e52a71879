version: 1
title: After a real reboot of a runner, status preserves the box and brings it back to the gateway
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: reboot
    do:
      - reboot
      - tool: {verb: status, exit: any, within: 10m}
    expect:
      - cli-installed
      - registry-entry: preserved
      - container: preserved
      - command: {id: gateway, verb: gateway, args: status, contains: healthy}
      - command: {id: box, verb: gateway, args: "get ${{ name }}", contains: ready}
      - command: {id: inside, run: echo alive, in-container: true, equals: alive}
