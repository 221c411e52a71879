version: 1
title: An instance comes back after an unclean stop, although other processes now have its old pids
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  - name: reused pids
    do:
      - power-cut: {lose: nothing, reuse-pids: true}
    expect:
      - recovers
  - name: afterwards
    expect:
      - bystanders: untouched
