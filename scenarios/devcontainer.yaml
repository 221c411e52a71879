version: 1
tool: devcontainer
scenarios:
  - manifest: concurrent-creates
    suites: [tools]
  - manifest: destroy-leaves-nothing
    suites: [tools]
  - manifest: full-disk
    suites: [tools]
  - manifest: interrupted-create
    suites: [tools]
  - manifest: status-changes-nothing
    suites: [tools]
  - manifest: status-tells-the-truth
    suites: [tools]
  - manifest: status-with-engine-down
    suites: [tools]
    known-failure:
      at: engine down/output
      matches: the output is empty
      reason: "`exec` exits 1 and says nothing"
  - manifest: status-with-engine-hung
    suites: [tools]
    known-failure:
      at: engine hung/tool
      matches: did not return within 30s
      reason: "`exec` waits for a hung engine without a limit"
  - manifest: survives-engine-restart
    suites: [tools]
  - manifest: survives-power-cut
    suites: [tools]
  - manifest: survives-reboot
    suites: [tools]
  - manifest: two-ups-at-once
    suites: [tools]
    known-failure:
      at: race/container
      matches: "2"
      reason: "`up` looks for the container and then makes it, with no lock"
