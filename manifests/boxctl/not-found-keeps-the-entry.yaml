version: 1
title: When a healthy gateway does not know a box, status and connect keep its records; only destroy removes them
phases:
  - name: onboard
    do:
      - tool: create
      - tool: {verb: create, name: "${{ name }}b"}
      - remove-container
      - tool: {verb: gateway, args: restart}
    # A gateway that is merely stopped gives another error, and would hide this bug.
    require:
      - command: {verb: gateway, args: status, contains: healthy}
      - command: {verb: gateway, args: "get ${{ name }}", exit: 1, contains: not found}
  - name: status
    do:
      - tool: {verb: status, exit: nonzero, within: 30s}
    expect: &kept
      - registry-entry: preserved
      - file: {path: "~/.boxctl/onboarding/${{ name }}.json", state: preserved}
      - registry-entry: {id: other entry, state: preserved, name: "${{ name }}b"}
      - output: {contains: [no-container, "boxctl recover ${{ name }}", "boxctl destroy ${{ name }} --yes"]}
  - name: connect
    do:
      - tool: {verb: connect, exit: nonzero, within: 30s}
    expect: *kept
  - name: destroy
    do:
      - tool: destroy
    expect:
      - registry-entry: absent
      - file: {path: "~/.boxctl/onboarding/${{ name }}.json", state: absent}
      - registry-entry: {id: other entry, state: preserved, name: "${{ name }}b"}
