version: 1
title: A live owner's lock is named, and a dead owner's lock stops nothing
phases:
  - name: live owner
    do:
      - break-api: {id: hold, call: POST /containers/create, action: hold}
      - tool: {id: owner, verb: create, background: true, exit: any}
      - wait: hold
      - tool: {verb: create, exit: nonzero}
    expect:
      - output: box-${{ name }}.lock
  - name: owner dies
    do:
      - kill-process: create ${{ name }}|docker run
      - wait: owner
    require:
      - file: ~/.boxctl/locks/box-${{ name }}.lock
  - name: rerun
    do:
      - tool: create
    expect:
      - container: running
