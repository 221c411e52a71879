version: 1
title: An instance comes back by itself when the network and the engine come up late
contract: {promises: [autostart, systemd]}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  - name: late boot
    do:
      - reboot: {late: [network, engine]}
    expect:
      - promises: {waive: destroy}
