version: 1
title: When Docker refuses to make the container, create says that it failed
phases:
  - name: refused
    do:
      - break-api: POST /containers/create
      - tool: {verb: create, exit: any}
    expect:
      - output: {exit: nonzero}
