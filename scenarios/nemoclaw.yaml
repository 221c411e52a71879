version: 1
tool: nemoclaw
scenarios:
  - manifest: status-preserves-registry
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    fails-at: status/registry-entry
  - manifest: connect-preserves-registry
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    fails-at: connect/registry-entry
  - manifest: status-is-bounded
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    fails-at: status/tool
  - manifest: recovers-from-labels
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    fails-at: restore/container
  - manifest: after-a-reboot
    id: post-reboot-recovery
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    fails-at: status/registry-entry
  - manifest: lock-of-a-reused-pid
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    fails-at: rerun/tool
  - manifest: healthy-sandbox
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
  - manifest: power-cut-after-destroy
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    known-failure:
      at: power cut/registry-entry
      matches: the registry is empty
      reason: The registry is replaced without a sync, so a power cut empties it
  - manifest: status-keeps-a-corrupt-registry
    suites: [nemoclaw]
    optional: true
    paths: [fixtures/nemoclaw/**]
    known-failure:
      at: status/file
      matches: changed
      reason: "`status` reads a corrupt registry as empty, and then writes over it"
