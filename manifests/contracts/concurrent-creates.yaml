version: 1
title: Two creates at once keep both entries
phases:
  - name: race
    do:
      - break-api: {id: hold, call: POST /containers/create, action: hold}
      - tool: {id: first, verb: create, background: true}
      - wait: hold
      - tool: {id: second, verb: create, name: "${{ name }}b", background: true}
      # A tool that holds a lock throughout makes the second wait for the first, which is fine.
      - wait: {for: second, timeout: 5s, required: false}
      - lift: hold
      - wait
    expect:
      - registry-entry: {id: first entry, state: present}
      - registry-entry: {id: second entry, state: present, name: "${{ name }}b"}
      - container: {id: first container, state: running}
      - container: {id: second container, state: running, name: "${{ name }}b"}
