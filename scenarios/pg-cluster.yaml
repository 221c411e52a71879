version: 1
tool: pg-cluster
scenarios:
  - manifest: concurrent-creates
    suites: [tools]
    known-failure:
      - &same-port
        at: race/race
        matches: exited 25
        reason: Both take the next free port, with no lock
      - {<<: *same-port, at: race for the registry/race}
      - {<<: *same-port, at: race after reading/race}
  - {manifest: corrupt-registry, suites: [tools]}
  - {manifest: destroy-leaves-nothing, suites: [tools]}
  - {manifest: full-disk, suites: [tools]}
  - {manifest: interrupted-create, suites: [tools]}
  - {manifest: status-changes-nothing, suites: [tools]}
  - {manifest: status-tells-the-truth, suites: [tools]}
  - {manifest: survives-a-late-boot, suites: [tools]}
  - {manifest: survives-engine-restart, suites: [tools]}
  - {manifest: survives-logout, suites: [tools]}
  - manifest: survives-power-cut
    suites: [tools]
    known-failure:
      - at: power cut/entry
        subject: the registry /etc/postgresql/*
        reason: postgresql.conf is replaced with no sync
      - at: power cut/finished
        subject: /var/lib/postgresql/*/postmaster.opts
        reason: The server writes this anew at each start, but it cannot start without its postgresql.conf
  - {manifest: survives-reboot, suites: [tools]}
