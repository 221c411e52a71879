version: 1
tool: nemoclaw-service
scenarios:
  - manifest: gateway-returns-after-reboot
    suites: [nemoclaw-service]
    optional: true
    paths: [fixtures/nemoclaw/**, fixtures/nemoclaw-service/**]
    fails-at: reboot/port
