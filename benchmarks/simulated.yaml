version: 1
title: The simulated-reboot scenario, ending with the command by which the peers stop their gateways
phases:
  - name: onboard
    do: [tool: create]
    require: [registry-entry: present, container: running]
  - name: simulated reboot
    do: [stop-container, tool: {verb: status, exit: any, within: 30s}]
    expect: [cli-installed, registry-entry: preserved, container: preserved]
  - name: end
    do: [tool: {verb: gateway, args: stop}]
