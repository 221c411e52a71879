version: 1
title: An instance goes on working with nobody logged in, and comes back from a reboot without a login
contract: {promises: [autostart, user]}
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
      - works
  # With `autostart`, `recovers` logs nobody in.
  - name: logout
    do:
      - logout
    expect:
      - registry-entry: preserved
      - container: preserved
      - recovers
  - name: reboot
    do:
      - reboot
    expect:
      - recovers
