version: 1
title: A suite's own step hits nothing
phases:
  - name: halt
    do: [halt]
    expect: [cli-installed]
