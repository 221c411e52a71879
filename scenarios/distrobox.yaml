version: 1
tool: distrobox
scenarios:
  - manifest: concurrent-creates
    suites: [tools]
  - manifest: destroy-leaves-nothing
    suites: [tools]
    known-failure:
      at: destroy/destroy
      subject: the volume *
      reason: "`rm` leaves the anonymous volume that `create` asked for"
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
  - manifest: status-with-engine-hung
    suites: [tools]
    known-failure:
      at: engine hung/tool
      matches: did not return within 30s
      reason: "`list` waits for a hung engine without a limit"
  - manifest: survives-a-late-boot
    suites: [tools]
  - manifest: survives-engine-restart
    suites: [tools]
  - manifest: survives-logout
    suites: [tools]
  - manifest: survives-power-cut
    suites: [tools]
    known-failure:
      at: power cut/finished
      subject: ~/.local/share/applications/NAME.desktop
      reason: A new box's menu entry is not synced
  - manifest: survives-reboot
    suites: [tools]
  - manifest: create-is-refused
    suites: [tools]
    known-failure:
      at: refused/output
      matches: exited 0
      reason: "`create` prints ERR and exits 0"
  - manifest: killed-before-the-menu-entry
    suites: [tools]
    known-failure:
      at: again/file
      matches: \.desktop
      reason: "`create` exits 0 as soon as it sees the container, so the menu entry is never made"
