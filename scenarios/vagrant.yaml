version: 1
tool: vagrant
scenarios:
  - {manifest: concurrent-creates, suites: [tools]}
  - {manifest: corrupt-registry, suites: [tools]}
  - {manifest: destroy-leaves-nothing, suites: [tools]}
  - {manifest: full-disk, suites: [tools]}
  - {manifest: interrupted-create, suites: [tools]}
  - {manifest: status-changes-nothing, suites: [tools]}
  - {manifest: status-tells-the-truth, suites: [tools]}
  - {manifest: status-with-engine-down, suites: [tools]}
  - {manifest: status-with-engine-hung, suites: [tools]}
  - {manifest: survives-engine-restart, suites: [tools]}
  - {manifest: survives-power-cut, suites: [tools]}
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
