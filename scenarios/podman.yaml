version: 1
tool: podman
scenarios:
  - manifest: concurrent-creates
    suites: [tools]
  - manifest: corrupt-registry
    suites: [tools]
    known-failure:
      at: commands/file
      matches: containers.json changed
      reason: A containers.json that does not parse is read as empty, and then replaced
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
    known-failure:
      at: stopped/truthful
      matches: running
      reason: If conmon dies with its container, `inspect` goes on saying that it runs
  - manifest: survives-engine-restart
    suites: [tools]
  - manifest: survives-power-cut
    suites: [tools]
    known-failure:
      - at: power cut/finished
        subject: /var/lib/containers/storage/overlay*
        reason: A new container's layer is not synced
      - at: power cut/works
        matches: "`start` exited 125"
        reason: A power cut therefore leaves it unable to start
  - manifest: survives-reboot
    suites: [tools]
  - manifest: killed-create-leaves-no-layer
    suites: [tools]
    known-failure:
      at: tidy/census
      matches: too many
      reason: the layer is recorded before its container, and nothing removes one that has none
