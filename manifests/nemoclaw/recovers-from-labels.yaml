version: 1
title: Status finds a stopped container, or its backup sibling, by its labels and starts it
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: stopped
    do:
      - stop-container
      - tool: restart-gateway
    require: &not-found
      - command: {run: openshell status, contains: "Status: Connected"}
      - command: {run: "openshell sandbox get ${{ name }}", exit: 1, contains: sandbox not found}
  # Some releases exit 1 after a good restore, so it is the state that is checked.
  - name: restore
    do:
      - tool: {verb: status, exit: any, within: 60s}
    expect:
      - registry-entry: preserved
      - container: {state: preserved, since: onboard, fields: [name, state]}
      - output: started-stopped-original
  - name: only a backup
    do:
      - stop-container
      - rename-container: {suffix: -nemoclaw-gpu-backup-1750000000}
      - tool: restart-gateway
    require: *not-found
  - name: restore the backup
    do:
      - tool: {verb: status, exit: any, within: 60s}
    expect:
      - registry-entry: preserved
      - container: {state: preserved, since: onboard, fields: [name, state]}
      - output: renamed-and-started-backup
