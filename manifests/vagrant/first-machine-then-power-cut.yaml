version: 1
title: The machine index survives a power cut after the first `up`
phases:
  - name: cut
    do: [tool: create, power-cut]
    expect: [registry-entry: present]
