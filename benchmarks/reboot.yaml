version: 1
title: The scenario with a real reboot
phases:
  - name: onboard
    do: [tool: create]
    require: [registry-entry: present, container: running]
  - name: reboot
    do: [reboot, tool: {verb: status, exit: any, within: 30s}]
    expect: [cli-installed, registry-entry: preserved, container: preserved]
