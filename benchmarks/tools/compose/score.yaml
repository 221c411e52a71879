title: Compose 1.29.2
bugs:
- findings: [no-lock-139e6e32]
  harm: '`down` during `up` leaves a container with no network'
  confirmed: Its source takes no file lock
by-design:
  volume-d2f2a7f8: At boot the engine restarts the containers, and it knows nothing of `depends_on`.
  tool-1e3e92b3: '`ps` waits for a hung engine for as long as `COMPOSE_HTTP_TIMEOUT` says.'
