version: 1
tool: compose
scenarios:
  - manifest: post-reboot-recovery
    suites: [pr, nightly]
    paths: [fixtures/compose/**]
  - manifest: real-reboot-recovery
    suites: [pr, nightly]
    paths: [fixtures/compose/**]
  - manifest: survives-reboot
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: survives-power-cut
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: survives-engine-restart
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: status-changes-nothing
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: status-with-engine-down
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: status-with-engine-hung
    suites: [nightly]
    paths: [fixtures/compose/**]
    known-failure:
      at: engine hung/tool
      matches: did not return within 30s
      reason: "`ps` is still waiting for a hung engine after 30 seconds"
  - manifest: interrupted-create
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: concurrent-creates
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: full-disk
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: destroy-leaves-nothing
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: status-tells-the-truth
    suites: [nightly]
    paths: [fixtures/compose/**]
  - manifest: dependencies-after-power-cut
    suites: [nightly]
    paths: [fixtures/compose/**]
    known-failure:
      at: power cut/volume
      matches: before the db
      reason: At boot the engine restarts the containers itself, and knows nothing of `depends_on`
