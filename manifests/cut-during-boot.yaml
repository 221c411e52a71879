version: 1
title: A power cut just after a boot loses nothing that the boot has written
phases:
  - name: onboard
    do: [tool: create, put-data]
  - name: cut
    do: [reboot: {trace: true}, power-cut]
    expect: [promises]
