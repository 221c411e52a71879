version: 1
title: An `up` that is killed keeps the other machines in the index
phases:
  - name: onboard
    do: [tool: create]
    require: [registry-entry: present]
  - name: killed
    do:
      - tool: {verb: create, name: "${{ name }}b", interrupt: {by: KILL, write: "${{ registry_file }}"}}
    expect: [registry-entry: present]
