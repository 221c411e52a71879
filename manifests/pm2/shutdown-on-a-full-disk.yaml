version: 1
title: A shutdown on a full disk keeps the saved apps
phases:
  - name: onboard
    do:
      - tool: create
    require:
      - registry-entry: present
  - name: reboot
    do:
      - fill-disk
      - reboot
    expect:
      - registry-entry: present
