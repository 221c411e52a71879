version: 1
tool: nemoclaw-live
scenarios:
  - manifest: post-reboot-spark
    suites: [nemoclaw-live, hardware]
    optional: true
    needs: [dgx-spark]
    fails-at: reboot/registry-entry
