title: devcontainer CLI 0.91.0
bugs:
- findings: [no-lock-82b121a0, no-lock-15154fdf]
  harm: Two `up`s at once give one workspace two containers
  confirmed: Its bundle takes no file lock, and Docker lists both
- findings: [output-0bf4280b]
  harm: With the engine down, `exec` exits 1 and prints nothing
  confirmed: By hand
- findings: [tool-1e3e92b3]
  harm: '`exec` goes on waiting for a hung engine'
  confirmed: By hand, for 50 seconds
