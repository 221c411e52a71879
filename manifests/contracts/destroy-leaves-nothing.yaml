version: 1
title: Destroy leaves nothing of an instance, and leaves another alone
contract: {strikes: destroy}
phases:
  - name: neighbour
    do:
      - tool: {verb: create, name: "${{ name }}b"}
      - put-data: {name: "${{ name }}b"}
    require: [works: {name: "${{ name }}b"}]
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: destroy
    do: [tool: destroy]
    expect: [promise: [entry, neighbour, recovers, destroy]]
single:
  title: Destroy leaves nothing of an instance
  phases:
    - name: onboard
      do: [tool: create, put-data]
      require: [registry-entry: present, works]
    - name: destroy
      do: [tool: destroy]
      expect: [promise: [entry, destroy]]
    - name: another
      do: [tool: {verb: create, name: "${{ name }}b"}]
      expect: [promise: works]
