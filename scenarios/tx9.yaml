version: 1
tool: tx9
scenarios:
  - manifest: resource-limits
    suites: [tx9]
  - manifest: resource-limits-roll-back
    suites: [tx9]
  - manifest: logs
    suites: [tx9]
  - manifest: overview-with-engine-hung
    suites: [tx9]
