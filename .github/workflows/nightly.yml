name: Nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      scenarios:
        description: Scenario ids, separated by spaces
        default: ""
      suite:
        description: A suite; with neither this nor ids, the nightly one
        default: ""
permissions:
  contents: read
jobs:
  scenarios:
    uses: ./.github/workflows/scenarios.yml
    with:
      scenarios: ${{ inputs.scenarios || '' }}
      suite: ${{ inputs.suite || (!inputs.scenarios && 'nightly' || '') }}

  trend:
    needs: scenarios
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: make setup
      - uses: actions/download-artifact@v4
        with:
          pattern: results-${{ needs.scenarios.outputs.plan }}-*
          path: results
      - uses: actions/cache@v4
        with:
          path: history
          key: history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: history-
      - name: Compare with earlier nights, and keep two weeks of them
        run: |
          mkdir -p history
          .venv/bin/outlast compare results --previous history --summary "$GITHUB_STEP_SUMMARY"
          find results -name results.json -exec cp --parents {} history \;
          find history -name results.json -mtime +14 -delete

  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        target: [test-full, test-vm, test-tools]
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - env:
          TARGET: ${{ matrix.target }}
        run: sudo --preserve-env=PATH make "$TARGET"
