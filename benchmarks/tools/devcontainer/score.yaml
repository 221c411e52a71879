title: devcontainer CLI 0.91.0
bugs:
- findings: [devcontainer/two-ups-at-once, no-lock-82b121a0, no-lock-15154fdf]
  harm: Two `up`s at once give one workspace two containers
  confirmed: Its bundle takes no file lock, and Docker lists both
- findings: [devcontainer/status-with-engine-down]
  harm: With the engine down, `exec` exits 1 and prints nothing
  confirmed: By hand
- findings: [devcontainer/status-with-engine-hung]
  harm: '`exec` goes on waiting for a hung engine'
  confirmed: By hand, for 50 seconds
by-design:
  tool-55a65fbd: '`exec` sets no limit on `git rev-parse`, which hangs only if the workspace cannot be read either.'
