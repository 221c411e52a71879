version: 1
title: An instance goes on working with nobody logged in, and comes back from a reboot without a login
contract: {promises: [autostart, user]}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: logout
    do: [logout]
    expect: [promise: [entry, data, recovers]]
  - name: reboot
    do: [reboot]
    expect: [promise: [entry, data, recovers]]
