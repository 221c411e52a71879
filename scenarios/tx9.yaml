version: 1
tool: tx9
scenarios:
  - manifest: resource-limits
    suites: [tx9]
    optional: true
  - manifest: resource-limits-roll-back
    suites: [tx9]
    optional: true
  - manifest: logs
    suites: [tx9]
    optional: true
  - manifest: overview-with-engine-hung
    suites: [tx9]
    optional: true
