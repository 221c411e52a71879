# `make docs` writes this file from src/outlast/templates/github.
name: Outlast nightly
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
defaults:
  run:
    shell: bash
    working-directory: .
jobs:
  scenarios:
    uses: ./.github/workflows/scenarios.yml
    with:
      scenarios: ${{ inputs.scenarios || '' }}
      suite: ${{ inputs.suite || (!inputs.scenarios && 'nightly' || '') }}
    secrets:
      NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}

  trend:
    needs: scenarios
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with: {submodules: recursive, persist-credentials: false}
      - name: Install Outlast
        shell: bash
        working-directory: ${{ github.workspace }}
        env:
          OUTLAST_SOURCE: .
        # Only `outlast` goes on PATH, so that the build and the tool keep the runner's own Python.
        run: |
          python3 -m venv "$RUNNER_TEMP/outlast"
          "$RUNNER_TEMP/outlast/bin/pip" install --quiet "$OUTLAST_SOURCE"
          mkdir -p "$RUNNER_TEMP/outlast-bin"
          ln -sf "$RUNNER_TEMP/outlast/bin/outlast" "$RUNNER_TEMP/outlast-bin"
          echo "$RUNNER_TEMP/outlast-bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          pattern: results-${{ needs.scenarios.outputs.plan }}-*
          path: ${{ runner.temp }}/results
      - uses: actions/cache@v6
        with:
          path: ${{ runner.temp }}/history
          key: outlast-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: outlast-history-
      - name: Compare with earlier nights, and keep two weeks of them
        run: |
          cd "$RUNNER_TEMP"
          mkdir -p history
          outlast compare results --previous history --summary "$GITHUB_STEP_SUMMARY"
          find results -name results.json -exec cp --parents {} history \;
          find history -name results.json -mtime +14 -delete

  sweep:
    if: ${{ !inputs.scenarios && !inputs.suite }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        tool: ["boxctl"]
    steps:
      - uses: actions/checkout@v7
        with: {submodules: recursive, persist-credentials: false}
      - name: Install what a disposable host takes
        if: runner.environment == 'github-hosted'
        shell: bash
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends --no-remove --no-upgrade \
            busybox-static xfsprogs slirp4netns dbus-user-session libpam-systemd polkitd
      - name: Install Outlast
        shell: bash
        working-directory: ${{ github.workspace }}
        env:
          OUTLAST_SOURCE: .
        # Only `outlast` goes on PATH, so that the build and the tool keep the runner's own Python.
        run: |
          python3 -m venv "$RUNNER_TEMP/outlast"
          "$RUNNER_TEMP/outlast/bin/pip" install --quiet "$OUTLAST_SOURCE"
          mkdir -p "$RUNNER_TEMP/outlast-bin"
          ln -sf "$RUNNER_TEMP/outlast/bin/outlast" "$RUNNER_TEMP/outlast-bin"
          echo "$RUNNER_TEMP/outlast-bin" >> "$GITHUB_PATH"
      - name: Build the tool
        working-directory: ${{ github.workspace }}
        run: make setup
      # A finding is red, and so is a sweep that cannot start. One that only leaves something untried gets a warning.
      - name: Sweep
        env:
          TOOL: ${{ matrix.tool }}
          BUDGET: 45m
          NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
        run: |
          code=0
          outlast sweep --tool "$TOOL" --budget "$BUDGET" --reports "$RUNNER_TEMP/sweep" || code=$?
          if [ "$code" = 3 ] && grep -q '"status": "passed"' "$RUNNER_TEMP/sweep/latest/sweep.json"; then
            echo "::warning::The sweep of $TOOL confirmed no bug, but could not try or settle every fault."
          else
            exit "$code"
          fi
      # The guards are under found/.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: sweep-${{ matrix.tool }}-${{ github.run_attempt }}
          path: |
            ${{ runner.temp }}/sweep
            !${{ runner.temp }}/sweep/latest
