version: 1
title: Status renames and starts a backup sibling when it is all that is left
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - container: running
  - name: only a backup
    do:
      - stop-container
      - rename-container: {suffix: -gpu-backup-1750000000}
      - tool: {verb: status, exit: any, within: 30s}
    expect:
      - container: {state: preserved, fields: [name, state]}
      - output: {contains: [renamed-and-started-backup, "health: healthy"]}
