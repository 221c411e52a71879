version: 1
tool: boxctl
irrelevant: [docs/**, "**/*.md"]
scenarios:
  - manifest: post-reboot-recovery
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**]
    catches:
      wipes-registry: simulated reboot/registry-entry
      truncates-registry: simulated reboot/registry-entry
      swaps-container: simulated reboot/container
      status-hangs: simulated reboot/tool
  - manifest: real-reboot-recovery
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**]
    catches:
      wipes-registry: reboot/registry-entry

  # The standard contracts.
  - manifest: survives-reboot
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      wipes-registry: reboot/entry
      recovery-drops-a-record: reboot/data
      locked-after-reboot: reboot/destroy
  - manifest: survives-power-cut
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**]
    catches:
      no-fsync: power cut/entry
      unsynced-onboarding: power cut/finished
  - manifest: survives-upgrade
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      needs-a-new-field: reboot/works
  - manifest: destroy-during-create
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      destroy-takes-no-lock: race/order
  - manifest: killed-during-recovery
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      recovers-by-recreating: killed again/entry
  - manifest: cut-during-boot
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      tidies-at-boot: cut/power-cut
  - manifest: reboot-after-upgrade
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      upgrade-drops-the-policy: reboot/recovers
  - manifest: keeps-its-port
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      forgets-the-port: killed/settings
  - manifest: killed-after-an-upgrade
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      migrates-in-place: killed/entry
  - manifest: survives-engine-restart
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      throwaway-containers: engine restart/recovers
      no-restart-policy: engine restart/recovers
  - manifest: status-changes-nothing
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**]
    catches:
      status-writes: status/unchanged
  - manifest: status-with-engine-down
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      healthy-unverified: engine down/tool
  - manifest: status-with-engine-hung
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      no-probe-limit: engine hung/tool
  - manifest: interrupted-create
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      stale-lock: interrupt/rerun
  - manifest: concurrent-creates
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      last-writer-wins: race/second entry
      slow-last-writer: race/second entry
  - manifest: full-disk
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      in-place-write: full disk/entry
      ignores-full-disk: full disk/result
  - manifest: corrupt-registry
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      corrupt-reads-as-empty: commands/file
  - manifest: destroy-leaves-nothing
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**]
    catches:
      leaks-volumes: destroy/destroy
      keeps-settings: destroy/destroy
  - manifest: status-tells-the-truth
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      exists-means-running: stopped/truthful

  # Registry and recovery.
  - manifest: not-found-keeps-the-entry
    suites: [pr, nightly]
    paths: [fixtures/boxctl/**]
    catches:
      wipes-registry: status/registry-entry
      connect-wipes-registry: connect/registry-entry
      clears-onboarding: status/file
      sweeps-other-entries: status/other entry
  - manifest: recovers-running-container
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      wipes-registry: status/registry-entry
      swaps-container: status/container
  - manifest: recovers-stopped-container
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      exists-means-running: stopped/container
  - manifest: recovers-from-backup
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      ignores-backup: only a backup/container
  - manifest: recovers-original-beside-backup
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      prefers-backup: both/container
  - manifest: recovers-after-engine-restart
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      marks-failed-for-ever: engine back/tool
  - manifest: service-returns-after-reboot
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      service-not-relaunched: reboot/stable

  # Status is bounded and honest.
  - manifest: status-when-a-probe-hangs
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      kills-only-the-child: probe hangs/leftovers
  - manifest: status-when-pipes-are-held
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      probes-inherit-pipes: pipes held/tool
      status-holds-pipes: pipes held/tool
  - manifest: status-when-a-probe-prints-junk
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      healthy-unverified: junk/tool
  - manifest: status-with-port-taken
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      silent-failure: port taken/tool
  - manifest: status-starts-no-gateway
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      status-starts-gateway: status/unchanged
  - manifest: status-help
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      help-runs-status: help/unchanged
  - manifest: list-while-degraded
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      list-needs-engine: degraded/tool
  - manifest: overview
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      unsorted-overview: overview/output
      no-probe-limit: engine hung/tool

  # Set-up, upgrade and removal.
  - manifest: ctrl-c-during-create
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      registers-last: rerun/tool
  - manifest: lock-of-a-dead-owner
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      stale-lock: rerun/tool
  - manifest: channel-needs-its-policy
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      ignores-missing-policy: policy missing/tool
  - manifest: upgrade-ignores-the-environment
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      upgrade-from-environment: upgrade/container
  - manifest: uninstall-leaves-nothing
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      uninstall-leaves-gateway: uninstall/leftovers

  # Dropped sessions.
  - manifest: session-container-exited
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      vague-drop: drop/cause
      drop-removes-worktree: drop/worktree
  - manifest: session-killed
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      drop-not-logged: drop/records
      useless-hint: recover/tool
  - manifest: session-fully-cleaned
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      vague-drop: drop/cause
      useless-hint: recover/tool

  # Limits.
  - manifest: limits-change-live
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      saves-without-applying: set/agent
  - manifest: limits-survive
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      upgrade-drops-limits: upgrade/agent
  - manifest: limits-roll-back
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      half-applied-limits: second update fails/container
  - manifest: budgets-only-warn
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      budget-blocks: over budget/tool
  - manifest: settings-are-atomic
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      settings-in-place: killed/file

  # Logs and secrets.
  - manifest: logs-rotate
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      never-rotates: much output/rotated
  - manifest: logs-redact-split-secrets
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      redacts-each-read: split secret/secrets
  - manifest: logs-merge-and-filter
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      ignores-history: merge/records
      ignores-filters: filter/records
  - manifest: logs-survive-a-torn-tail
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      strict-log-reader: unclean shutdown/tool
  - manifest: capture-keeps-signals
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      loses-exit-code: exit code/tool
      swallows-signals: signal/tool
  - manifest: token-stays-out-of-arguments
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      token-in-arguments: create/secrets
  - manifest: token-stays-out-of-logs
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      logs-exec-environment: exec fails/secrets

  - test: test_boxctl.py::test_many_boxes
    suites: [nightly]
    paths: [fixtures/boxctl/**]
    catches:
      wipes-registry: stop box 0/registry-entry

  - manifest: lease-expires-when-the-clock-goes-back
    suites: [vm]
    catches:
      lease-by-time-of-day: clock goes back/command
  - manifest: timer-counts-a-suspend
    suites: [vm]
    catches:
      timer-sleeps-too: a night's suspend/command

  - manifest: post-reboot-spark
    suites: [hardware]
    needs: [hardware]
    optional: true
    fails-at: reboot/registry-entry
