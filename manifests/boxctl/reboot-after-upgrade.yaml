version: 1
title: A box that has been upgraded still comes back after a reboot
phases:
  - name: onboard
    do: [tool: create, put-data, tool: upgrade]
    require: [works]
  - name: reboot
    do: [reboot]
    expect: [promise: {that: recovers, within: 20s}]
