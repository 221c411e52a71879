version: 1
title: A channel whose policy file is missing is added nowhere, and the command fails
phases:
  - name: onboard
    do:
      - tool: create
      - write-file: {path: policy.yaml, content: "allow: chat"}
      - tool: {args: "channel ${{ name }} chat policy.yaml"}
    require:
      - registry-entry: {fields: {channels.chat: "allow: chat"}}
  - name: policy missing
    do:
      - remove-file: policy.yaml
      - tool: {args: "channel ${{ name }} mail policy.yaml", exit: nonzero}
    expect:
      - registry-entry: preserved
      - command: {verb: gateway, args: "get ${{ name }}", contains: chat, lacks: mail}
