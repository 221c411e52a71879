version: 1
title: After a real reboot of a DGX Spark, status preserves the sandbox and brings it back with its GPU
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
      - command: {id: gateway, run: openshell status, contains: Connected, lacks: Disconnected, eventually: 2m}
      - command: {id: sandbox, run: "openshell sandbox get ${{ name }}", matches: 'Phase: +Ready', eventually: 5m}
      - command: {id: gpu, run: nvidia-smi -L, in-container: true, contains: GPU 0}
