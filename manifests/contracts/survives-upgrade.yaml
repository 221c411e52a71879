version: 1
title: An instance that the previous release made goes on working with the new one, with every verb and after a reboot
contract: {upgrades: true}
phases:
  - name: onboard
    do: [tool: create, put-data]
    require: [registry-entry: present, works]
  # The previous release's daemon is still running.
  - name: upgrade
    do: [upgrade-tool]
    expect: [promises: {waive: [destroy]}]
  - name: reboot
    do: [reboot]
    expect: [promises: {every-verb: true}]
