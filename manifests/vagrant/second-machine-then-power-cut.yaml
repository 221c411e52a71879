version: 1
title: A machine keeps its container across a power cut just after `up`
phases:
  - name: onboard
    do: [tool: {verb: create, name: "${{ name }}b"}]
  - name: cut
    do: [tool: create, power-cut, tool: start]
    expect: [container: {count: 1}]
