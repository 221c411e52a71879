version: 1
tool: boxctl-service
scenarios:
  - manifest: survives-logout
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**, fixtures/boxctl-service/**]
    catches:
      no-lingering: logout/recovers
      service-not-enabled: reboot/recovers
  - manifest: survives-a-late-boot
    suites: [nightly]
    paths: [fixtures/boxctl/**, fixtures/boxctl-service/**]
    catches:
      starts-before-the-engine: late boot/recovers
  - manifest: recovers-with-reused-pids
    suites: [nightly]
    paths: [fixtures/boxctl/**, fixtures/boxctl-service/**]
    catches:
      trusts-its-pid-file: reused pids/recovers
