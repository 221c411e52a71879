title: Compose 1.29.2
bugs:
- findings: [no-lock-139e6e32]
  harm: '`down` during `up` leaves a container with no network'
  confirmed: Its source takes no file lock
by-design:
  compose/dependencies-after-power-cut: At boot the engine restarts the containers, and it knows nothing of `depends_on`.
  compose/status-with-engine-hung: '`ps` waits for a hung engine for as long as `COMPOSE_HTTP_TIMEOUT` says.'
