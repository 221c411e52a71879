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
          OUTLAST_LOCK: requirements.lock
        # Only `outlast` goes on PATH, so that the build and the tool keep the runner's own Python.
        run: |
          if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            python3 -m venv "$RUNNER_TEMP/outlast"
          else
            # The runner's Python is too old, as on Ubuntu 22.04, so uv fetches one for this job.
            python3 -m venv "$RUNNER_TEMP/outlast-uv"
            "$RUNNER_TEMP/outlast-uv/bin/pip" install --quiet uv
            UV_PYTHON_INSTALL_DIR="$RUNNER_TEMP/outlast-python" \
              "$RUNNER_TEMP/outlast-uv/bin/uv" venv --quiet --clear --seed --no-project --python '>=3.11' "$RUNNER_TEMP/outlast"
          fi
          # pip takes hashes only if Outlast itself has one too, so only the versions are kept.
          grep -o '^[a-z0-9][^\]*' "$OUTLAST_LOCK" > "$RUNNER_TEMP/outlast-versions.txt"
          "$RUNNER_TEMP/outlast/bin/pip" install --quiet --constraint "$RUNNER_TEMP/outlast-versions.txt" "$OUTLAST_SOURCE"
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

  # Every shard goes on from all of the last night's, so it does not matter which of them has done what.
  sweep:
    if: ${{ !inputs.scenarios && !inputs.suite }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        tool: ["boxctl"]
        shard: [1/4, 2/4, 3/4, 4/4]
    steps:
      - uses: actions/checkout@v7
        with: {submodules: recursive, persist-credentials: false}
      - name: Install what a disposable host takes
        if: runner.environment == 'github-hosted'
        shell: bash
        run: |
          busybox=()
          command -v busybox > /dev/null || busybox=(busybox-static)
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends --no-remove --no-upgrade \
            "${busybox[@]}" xfsprogs slirp4netns dbus-user-session libpam-systemd polkitd
      - name: Install Outlast
        shell: bash
        working-directory: ${{ github.workspace }}
        env:
          OUTLAST_SOURCE: .
          OUTLAST_LOCK: requirements.lock
        # Only `outlast` goes on PATH, so that the build and the tool keep the runner's own Python.
        run: |
          if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            python3 -m venv "$RUNNER_TEMP/outlast"
          else
            # The runner's Python is too old, as on Ubuntu 22.04, so uv fetches one for this job.
            python3 -m venv "$RUNNER_TEMP/outlast-uv"
            "$RUNNER_TEMP/outlast-uv/bin/pip" install --quiet uv
            UV_PYTHON_INSTALL_DIR="$RUNNER_TEMP/outlast-python" \
              "$RUNNER_TEMP/outlast-uv/bin/uv" venv --quiet --clear --seed --no-project --python '>=3.11' "$RUNNER_TEMP/outlast"
          fi
          # pip takes hashes only if Outlast itself has one too, so only the versions are kept.
          grep -o '^[a-z0-9][^\]*' "$OUTLAST_LOCK" > "$RUNNER_TEMP/outlast-versions.txt"
          "$RUNNER_TEMP/outlast/bin/pip" install --quiet --constraint "$RUNNER_TEMP/outlast-versions.txt" "$OUTLAST_SOURCE"
          mkdir -p "$RUNNER_TEMP/outlast-bin"
          ln -sf "$RUNNER_TEMP/outlast/bin/outlast" "$RUNNER_TEMP/outlast-bin"
          echo "$RUNNER_TEMP/outlast-bin" >> "$GITHUB_PATH"
      - name: Build the tool
        working-directory: ${{ github.workspace }}
        run: make setup
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/nights
          key: outlast-nights-none
          restore-keys: outlast-nights-
      # A new finding is red. So is a failure that no replay has confirmed, and a sweep that cannot start.
      - name: Sweep
        env:
          TOOL: ${{ matrix.tool }}
          SHARD: ${{ matrix.shard }}
          BUDGET: 45m
          NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
        run: |
          last_night="$RUNNER_TEMP/nights/$TOOL"
          [ -d "$last_night" ] || last_night=
          code=0
          outlast sweep --tool "$TOOL" --shard "$SHARD" --budget "$BUDGET" \
            ${last_night:+"--resume=$last_night"} --reports "$RUNNER_TEMP/sweep/$TOOL" || code=$?
          has() { grep -q "^ *$1" "$RUNNER_TEMP/sweep/$TOOL/latest/sweep.json"; }
          if [ "$code" = 3 ] && has '"verdict": "inconclusive"' && has '"status": "passed"' && ! has '"status": "unconfirmed"'; then
            echo "::warning::The sweep of $TOOL has no new finding, but could not try or settle every fault."
          else
            exit "$code"
          fi
      # Each finding has its manifest under found/.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: sweep-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: |
            ${{ runner.temp }}/sweep
            !${{ runner.temp }}/sweep/*/latest

  findings:
    needs: sweep
    if: ${{ !cancelled() && needs.sweep.result != 'skipped' }}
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
          OUTLAST_LOCK: requirements.lock
        # Only `outlast` goes on PATH, so that the build and the tool keep the runner's own Python.
        run: |
          if python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            python3 -m venv "$RUNNER_TEMP/outlast"
          else
            # The runner's Python is too old, as on Ubuntu 22.04, so uv fetches one for this job.
            python3 -m venv "$RUNNER_TEMP/outlast-uv"
            "$RUNNER_TEMP/outlast-uv/bin/pip" install --quiet uv
            UV_PYTHON_INSTALL_DIR="$RUNNER_TEMP/outlast-python" \
              "$RUNNER_TEMP/outlast-uv/bin/uv" venv --quiet --clear --seed --no-project --python '>=3.11' "$RUNNER_TEMP/outlast"
          fi
          # pip takes hashes only if Outlast itself has one too, so only the versions are kept.
          grep -o '^[a-z0-9][^\]*' "$OUTLAST_LOCK" > "$RUNNER_TEMP/outlast-versions.txt"
          "$RUNNER_TEMP/outlast/bin/pip" install --quiet --constraint "$RUNNER_TEMP/outlast-versions.txt" "$OUTLAST_SOURCE"
          mkdir -p "$RUNNER_TEMP/outlast-bin"
          ln -sf "$RUNNER_TEMP/outlast/bin/outlast" "$RUNNER_TEMP/outlast-bin"
          echo "$RUNNER_TEMP/outlast-bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v8
        with:
          pattern: sweep-*
          merge-multiple: true
          path: ${{ runner.temp }}/tonight
      - uses: actions/cache@v6
        with:
          path: ${{ runner.temp }}/nights
          key: outlast-nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: outlast-nights-
      - name: Say what is new and how much is judged, and keep tonight's reports for tomorrow
        run: |
          mkdir -p "$RUNNER_TEMP/nights"
          cd "$RUNNER_TEMP/tonight"
          outlast compare . --summary "$GITHUB_STEP_SUMMARY"
          for tool in *; do
            if compgen -G "$tool/*/sweep.json" > /dev/null; then
              rm -rf "../nights/$tool"
              cp --parents "$tool"/*/sweep.json ../nights
            fi
          done
