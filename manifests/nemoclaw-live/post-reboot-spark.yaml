version: 1
title: After a real reboot of a DGX Spark, the sandbox comes back with its GPU, and status preserves it
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works: {eventually: 5m}
  # This comes before `status`, which would start the gateway itself.
  - name: gateway
    do:
      - reboot
    expect:
      - unit: {name: openshell-gateway, user: true, eventually: 2m}
      - recovers: 5m
  - name: reboot
    do:
      - tool: {verb: status, exit: any, within: 10m}
    expect:
      - cli-installed
      - registry-entry: {state: preserved, since: onboard}
      - container: {state: preserved, since: onboard}
      - works: {eventually: 5m}
      - command: {id: gpu, run: nvidia-smi -L, in-container: true, contains: GPU 0}
