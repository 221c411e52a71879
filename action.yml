# `make docs` writes this file from src/outlast/templates/github.
name: Outlast
description: Plan, run and gate Outlast scenarios in one job, on a Linux runner that has Docker
inputs:
  suite:
    description: Require this suite
    default: ""
  scenarios:
    description: Require these scenario ids, separated by spaces
    default: ""
  changed-since:
    description: Require what the changes since this ref call for; needs a checkout with fetch-depth 0
    default: ""
  exe:
    description: Test this executable instead of the profile's command
    default: ""
  host:
    description: The disposable host, which is auto or vm
    default: auto
  working-directory:
    description: The suite's folder
    default: .
  artifact-name:
    description: The name under which the reports are uploaded
    default: outlast-reports
runs:
  using: composite
  steps:
    - name: Install what a disposable host takes
      if: runner.environment == 'github-hosted'
      shell: bash
      run: |
        busybox=()
        command -v busybox > /dev/null || busybox=(busybox-static)
        sudo apt-get update -qq
        sudo apt-get install -y -qq --no-install-recommends --no-remove --no-upgrade \
          "${busybox[@]}" xfsprogs slirp4netns dbus-user-session libpam-systemd polkitd
    - name: Install what the host vm takes
      if: runner.environment == 'github-hosted' && inputs.host == 'vm'
      shell: bash
      run: |
        case $(uname -m) in aarch64) qemu=qemu-system-arm ;; *) qemu=qemu-system-x86 ;; esac
        sudo apt-get install -y -qq --no-install-recommends --no-remove "$qemu" linux-image-virtual
        sudo chmod a+r /boot/vmlinuz-*-generic
        [ ! -e /dev/kvm ] || sudo chmod a+rw /dev/kvm
    - name: Install Outlast
      shell: bash
      working-directory: ${{ github.workspace }}
      env:
        OUTLAST_SOURCE: ${{ github.action_path }}
        OUTLAST_LOCK: ${{ github.action_path }}/requirements.lock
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
    - name: Plan, run and gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SUITE: ${{ inputs.suite }}
        SCENARIOS: ${{ inputs.scenarios }}
        CHANGED_SINCE: ${{ inputs.changed-since }}
        EXE: ${{ inputs.exe }}
        HOST: ${{ inputs.host }}
        HOSTED_ONLY: "yes"
      run: |
        work="$RUNNER_TEMP/outlast-run"
        rm -rf "$work" && mkdir -p "$work"
        read -ra ids <<< "$SCENARIOS"
        outlast plan ${SUITE:+"--suite=$SUITE"} ${CHANGED_SINCE:+"--changed-since=$CHANGED_SINCE"} \
          ${HOSTED_ONLY:+--no-self-hosted} --host "${HOST:-auto}" --runs-on ubuntu-24.04 \
          --out "$work/plan.json" --github-output "$work/outputs" -- "${ids[@]}"
        for shard in $(seq "$(sed -n 's/^shards=//p' "$work/outputs")"); do
          # The gate has the last word.
          outlast run --plan "$work/plan.json" --shard "$shard" ${EXE:+"--exe=$EXE"} -n auto --reports "$work/reports" || true
        done
        outlast gate "$work/plan.json" "$work/reports" --summary "$GITHUB_STEP_SUMMARY"
    - name: Upload the reports
      if: always()
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/outlast-run
