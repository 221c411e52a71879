version: 1
tool: pm2
scenarios:
  - manifest: concurrent-creates
    suites: [tools]
    known-failure:
      - at: race/first entry
        matches: is not valid JSON
        reason: Two `save` commands write the dump in place, with no lock
      - at: race for the registry/second entry
        matches: is missing
        reason: A `save` that was overtaken writes its older list over the newer one
  - manifest: corrupt-registry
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
  - manifest: survives-engine-restart
    suites: [tools]
  - manifest: survives-power-cut
    suites: [tools]
    known-failure:
      - &not-synced
        at: power cut/neighbour
        subject: the registry entry of NAME
        reason: "`save` rewrites the dump and its backup in place, with no sync"
      - {<<: *not-synced, at: power cut/finished, subject: ~/.pm2/dump.pm2.bak}
  - manifest: survives-reboot
    suites: [tools]
  - manifest: shutdown-on-a-full-disk
    suites: [tools]
    known-failure:
      at: reboot/registry-entry
      matches: no registry file|is empty
      reason: the daemon rewrites its dump as it stops, and leaves it empty or deletes it if that fails
  - manifest: save-on-a-full-disk
    suites: [tools]
    known-failure:
      at: full disk/registry-entry
      matches: the registry is empty
      reason: "`save` empties the backup and the dump before it finds that there is no room"
