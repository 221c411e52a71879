version: 1
title: The registry's lock can be taken after a crash, although another process now has its owner's pid
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
  - name: crash
    do:
      - tool:
          verb: destroy
          interrupt: {by: KILL, rename: ~/.nemoclaw/sandboxes.json}
      - reboot: {reuse-pids: true}
    require:
      - file: ~/.nemoclaw/sandboxes.json.lock/owner
      - registry-entry: present
  - name: rerun
    do:
      - tool: destroy
    expect:
      - registry-entry: absent
      - bystanders: untouched
