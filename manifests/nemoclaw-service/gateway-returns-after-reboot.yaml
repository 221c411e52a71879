version: 1
title: A gateway that status has started is a user service, and so comes back after a reboot
phases:
  - name: onboard
    do:
      - tool: install-gateway
      - tool: onboard
    require:
      - registry-entry: present
      - port: {port: 8080, state: free}
  - name: status
    do:
      - tool: {verb: status, within: 120s}
    require:
      - port: 8080
  # NemoClaw does not ask for lingering, so the service is owed only once the person has logged in again.
  - name: reboot
    do:
      - reboot
      - run: {id: login, command: "true"}
    expect:
      - port: {port: 8080, eventually: 15s}
      - unit: {name: openshell-gateway, user: true}
      - registry-entry: preserved
