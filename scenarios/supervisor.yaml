version: 1
tool: supervisor
# Only stand-ins write its files, so `concurrent-creates` and `interrupted-create` have nothing to interrupt.
scenarios:
  - {manifest: corrupt-registry, suites: [tools]}
  - {manifest: destroy-leaves-nothing, suites: [tools]}
  - {manifest: full-disk, suites: [tools]}
  - {manifest: status-changes-nothing, suites: [tools]}
  - {manifest: status-tells-the-truth, suites: [tools]}
  - {manifest: survives-engine-restart, suites: [tools]}
  - {manifest: survives-power-cut, suites: [tools]}
  - {manifest: survives-reboot, suites: [tools]}
