version: 1
title: With both there, status starts the original and leaves the backup
phases:
  - name: onboard
    do:
      - tool: create
      - stop-container
      - clone-container: {suffix: -gpu-backup-1750000000}
    require:
      - container: {state: stopped, count: 2}
  - name: both
    do:
      - tool: {verb: status, within: 30s}
    expect:
      - container: {state: preserved, fields: [name]}
      - container: {id: original, state: running, matching: "boxctl-${{ name }}"}
      - container: {id: backup, state: stopped, matching: "*-gpu-backup-*"}
      - output: started-original-left-backup
