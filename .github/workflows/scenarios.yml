# `make docs` writes this file from src/outlast/templates/github.
# Plan, a matrix of shards, and a gate that always runs. The other workflows call this one.
name: Scenarios
on:
  workflow_call:
    inputs:
      suite: {type: string, default: ""}
      scenarios: {type: string, default: ""}
      changed-since: {type: string, default: ""}
      self-hosted: {type: boolean, default: false}
      host: {type: string, default: auto}
      shards: {type: number, default: 4}
    secrets:
      NVIDIA_API_KEY: {required: false}
    outputs:
      plan:
        value: ${{ jobs.plan.outputs.plan }}
permissions:
  contents: read
defaults:
  run:
    shell: bash
    working-directory: .
jobs:
  # It builds the tool too, because a profile may name files that only the build makes.
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      shards: ${{ steps.plan.outputs.shards }}
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/checkout@v7
        with: {fetch-depth: 0, submodules: recursive, persist-credentials: false}
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/history
          key: outlast-history-none
          restore-keys: outlast-history-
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
      - id: plan
        name: Plan
        env:
          SUITE: ${{ inputs.suite }}
          SCENARIOS: ${{ inputs.scenarios }}
          CHANGED_SINCE: ${{ inputs.changed-since }}
          SHARDS: ${{ inputs.shards }}
          HOST: ${{ inputs.host }}
          HOSTED_ONLY: ${{ !inputs.self-hosted && 'yes' || '' }}
        run: |
          read -ra ids <<< "$SCENARIOS"
          outlast plan ${SUITE:+"--suite=$SUITE"} ${CHANGED_SINCE:+"--changed-since=$CHANGED_SINCE"} \
            ${HOSTED_ONLY:+--no-self-hosted} --host "${HOST:-auto}" --runs-on ubuntu-24.04 \
            --route aarch64=ubuntu-24.04-arm --shards "$SHARDS" --history "$RUNNER_TEMP/history" \
            --out "$RUNNER_TEMP/plan.json" --github-output "$GITHUB_OUTPUT" -- "${ids[@]}"
      - uses: actions/upload-artifact@v7
        with:
          name: plan
          path: ${{ runner.temp }}/plan.json
          overwrite: true

  shard:
    needs: plan
    if: needs.plan.outputs.shards != '0'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    # A pull request's own code makes its plan, so the plan's labels are followed only where the caller says so.
    runs-on: ${{ inputs.self-hosted && matrix.runs-on || matrix.runs-on[0] == 'ubuntu-24.04-arm' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    timeout-minutes: 180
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
      - name: Install what the host vm takes
        if: runner.environment == 'github-hosted' && matrix.host == 'vm'
        shell: bash
        run: |
          case $(uname -m) in aarch64) qemu=qemu-system-arm ;; *) qemu=qemu-system-x86 ;; esac
          sudo apt-get install -y -qq --no-install-recommends --no-remove "$qemu" linux-image-virtual
          sudo chmod a+r /boot/vmlinuz-*-generic
          [ ! -e /dev/kvm ] || sudo chmod a+rw /dev/kvm
      - uses: actions/download-artifact@v8
        with:
          name: plan
          path: ${{ runner.temp }}
      - name: Run
        continue-on-error: true  # The gate has the last word, and knows what is optional.
        env:
          SHARD: ${{ matrix.shard }}
          NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
        run: |
          outlast run --plan "$RUNNER_TEMP/plan.json" --shard "$SHARD" -n auto \
            --retry-inconclusive 1 --reports "$RUNNER_TEMP/reports"
      # Every attempt keeps its results, so that running a job again cannot wash a failure out.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: results-${{ needs.plan.outputs.plan }}-${{ matrix.shard }}-${{ github.run_attempt }}
          path: |
            ${{ runner.temp }}/reports
            !${{ runner.temp }}/reports/latest
      # A shard that would hold the gate up has to be red itself, or "Re-run failed jobs" would leave it out.
      - name: Judge this shard
        env:
          SHARD: ${{ matrix.shard }}
        run: outlast gate "$RUNNER_TEMP/plan.json" "$RUNNER_TEMP/reports" --shard "$SHARD"

  gate:
    needs: [plan, shard]
    if: always()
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
        if: needs.plan.result == 'success'
        with:
          name: plan
          path: ${{ runner.temp }}
      # If a download fails, so does the job: what it left out may have held a failure.
      - uses: actions/download-artifact@v8
        with:
          pattern: results-${{ needs.plan.outputs.plan }}-*
          path: ${{ runner.temp }}/results
      - name: Gate
        run: |
          outlast gate "$RUNNER_TEMP/plan.json" "$RUNNER_TEMP/results" --commit "$GITHUB_SHA" \
            --summary "$GITHUB_STEP_SUMMARY" --comment "$RUNNER_TEMP/comment.md"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: comment
          path: ${{ runner.temp }}/comment.md
          overwrite: true
