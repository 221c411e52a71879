version: 1
title: Limits change live, and survive an upgrade that recreates the containers
phases:
  - name: create
    do:
      - tool: {verb: create, args: --agent-cpus 2 --executor-cpus 1}
    require:
      - container: {state: running, count: 2}
  - name: set
    do:
      - tool: resources-set
    expect: &limited
      - container: {id: agent, role: agent, limits: {cpus: 1, memory: 1g}}
      - container: {id: executor, role: executor, limits: {cpus: 0.5, memory: 512m}}
      - registry-entry: {fields: {TX9_AGENT_MEMORY_BYTES: 1073741824}}
      - file: {path: "${{ registry_file }}", mode: 0600}
  - name: upgrade
    do:
      - tool: upgrade
    expect: *limited
