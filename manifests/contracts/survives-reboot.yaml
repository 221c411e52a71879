version: 1
title: An instance survives a reboot with its data, and the tool goes on working
contract: {}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: reboot
    do: [reboot]
    expect: [promises]
