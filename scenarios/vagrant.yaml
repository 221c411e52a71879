version: 1
tool: vagrant
scenarios:
  - {manifest: concurrent-creates, suites: [tools]}
  - {manifest: corrupt-registry, suites: [tools]}
  - {manifest: destroy-leaves-nothing, suites: [tools]}
  - {manifest: full-disk, suites: [tools]}
  - manifest: interrupted-create
    suites: [tools]
    known-failure:
      at: interrupt/works
      matches: is created, not running
      reason: A killed `up` leaves a container that it has not recorded, and the next makes another
  - {manifest: status-changes-nothing, suites: [tools]}
  - {manifest: status-tells-the-truth, suites: [tools]}
  - {manifest: status-with-engine-down, suites: [tools]}
  - manifest: status-with-engine-hung
    suites: [tools]
    known-failure:
      at: engine hung/tool
      matches: did not return within 30s
      reason: "`status` waits for a hung engine without a limit"
  - {manifest: survives-engine-restart, suites: [tools]}
  # This stands for `survives-power-cut`, which shows the same bug, and then waits minutes for the lost container.
  - manifest: second-machine-then-power-cut
    suites: [tools]
    known-failure:
      at: cut/container
      matches: "2"
      reason: A new machine's id is not synced, so the next `up` makes another container
  - {manifest: survives-reboot, suites: [tools]}
  - manifest: first-machine-then-power-cut
    suites: [tools]
    known-failure:
      at: cut/registry-entry
      matches: is empty
      reason: The machine index is never synced
  - manifest: killed-while-saving-the-index
    suites: [tools]
    known-failure:
      at: killed/registry-entry
      matches: is empty
      reason: The machine index is rewritten in place
