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
  - manifest: survives-power-cut
    suites: [tools]
    known-failure:
      - at: power cut/finished
        subject: ~/projects/NAME/.vagrant/*
        reason: A new machine's files, such as its id, are not synced
      - at: power cut/works
        matches: is exited, not running
        reason: The next `up` therefore makes another container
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
