# Outlast's own tests. The other workflows here are what `outlast init --ci github` writes; `make docs` renews them.
name: Tests
on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  quick:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - run: sudo --preserve-env=PATH .ci/run

  slow:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        target: [test-full, test-soak, test-vm, test-tools]
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - env:
          TARGET: ${{ matrix.target }}
        run: sudo --preserve-env=PATH make "$TARGET"
