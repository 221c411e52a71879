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
