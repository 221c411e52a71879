version: 1
title: When a healthy gateway does not know a sandbox, status keeps its registry entry and onboarding record
phases:
  - name: onboard
    do:
      - tool: {verb: create, name: "${{ name }}b"}
      - tool: create
      - remove-container
    # A gateway that is merely stopped gives another error, and once hid this bug.
    require:
      - registry-entry: present
      - command: {run: openshell status, contains: "Status: Connected"}
      - command: {run: "openshell sandbox get ${{ name }}", exit: 1, contains: sandbox not found}
  - name: status
    do:
      - tool: {verb: status, exit: any, within: 60s}
    expect:
      - registry-entry: preserved
      - file: {path: ~/.nemoclaw/onboard-session.json, json: {sandboxName: "${{ name }}"}}
      - registry-entry: {id: other entry, state: preserved, name: "${{ name }}b"}
      - output: is registered locally
      - command: {verb: status, exit: nonzero}
