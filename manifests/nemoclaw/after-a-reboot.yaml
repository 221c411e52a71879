version: 1
title: After a real reboot, the first status preserves the registry entry and the container
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  # `docker stop` never gets this far: a gateway that still knows the sandbox reports it as Error, not as NotFound.
  - name: reboot
    do:
      - reboot
    require:
      - command: {run: openshell status, contains: "Status: Connected"}
      - command: {run: "openshell sandbox get ${{ name }}", exit: 1, contains: sandbox not found}
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 60s}
    expect:
      - cli-installed
      - registry-entry: {state: preserved, since: onboard}
      - container: {state: preserved, since: onboard}
