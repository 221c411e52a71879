version: 1
title: Limits given at create survive a reboot, and an upgrade that recreates the containers
phases:
  - name: onboard
    do:
      - tool: {verb: create-pair, args: --agent-cpus 0.75 --agent-memory 96m --executor-memory 48m}
    expect: &limited
      - container: {id: agent, role: agent, state: running, count: 1, limits: {cpus: 0.75, memory: 96m}}
      - container: {id: executor, role: executor, state: running, count: 1, limits: {memory: 48m}}
  - name: reboot
    do:
      - reboot
      - tool: status
      - tool: {verb: connect, args: -- touch /old-container}
    expect: *limited
  - name: upgrade
    do:
      - tool: upgrade
    require:
      - command: {run: test ! -e /old-container, in-container: true, role: agent}
    expect: *limited
