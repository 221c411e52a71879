# Plan, a matrix of shards, and a gate that always runs. The other workflows call this one.
name: Scenarios
on:
  workflow_call:
    inputs:
      suite: {type: string, default: ""}
      scenarios: {type: string, default: ""}
      changed-since: {type: string, default: ""}
      self-hosted: {type: boolean, default: false}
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
jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      shards: ${{ steps.plan.outputs.shards }}
      plan: ${{ steps.plan.outputs.plan }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/cache/restore@v4
        with: {path: history, key: history-none, restore-keys: history-}
      - run: make setup
      - id: plan
        name: Plan
        env:
          SUITE: ${{ inputs.suite }}
          SCENARIOS: ${{ inputs.scenarios }}
          CHANGED_SINCE: ${{ inputs.changed-since }}
          SHARDS: ${{ inputs.shards }}
          HOSTED_ONLY: ${{ !inputs.self-hosted && 'yes' || '' }}
        run: |
          read -ra ids <<< "$SCENARIOS"
          .venv/bin/outlast plan ${SUITE:+"--suite=$SUITE"} ${CHANGED_SINCE:+"--changed-since=$CHANGED_SINCE"} \
            ${HOSTED_ONLY:+--no-self-hosted} --shards "$SHARDS" --history history \
            --out plan.json --github-output "$GITHUB_OUTPUT" -- "${ids[@]}"
      - uses: actions/upload-artifact@v4
        with: {name: plan, path: plan.json, overwrite: true}

  shard:
    needs: plan
    if: needs.plan.outputs.shards != '0'
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    # A pull request's own code makes its plan, so the plan's labels are followed only where the caller says so.
    runs-on: ${{ inputs.self-hosted && matrix.runs-on || 'ubuntu-latest' }}
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {name: plan}
      - run: make setup
      - name: Run
        continue-on-error: true  # the gate has the last word, and knows what is optional
        env:
          SHARD: ${{ matrix.shard }}
          NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
        run: |
          PATH="$PWD/.venv/bin:$PATH" outlast run --plan plan.json --shard "$SHARD" -n auto \
            --retry-inconclusive 1 --reports shard-reports
      # Every attempt keeps its results, so that running a job again cannot wash a failure out.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results-${{ needs.plan.outputs.plan }}-${{ matrix.shard }}-${{ github.run_attempt }}
          path: |
            shard-reports
            !shard-reports/latest

  gate:
    needs: [plan, shard]
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: make setup
      - uses: actions/download-artifact@v4
        if: needs.plan.result == 'success'
        with: {name: plan}
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with:
          pattern: results-${{ needs.plan.outputs.plan }}-*
          path: results
      - name: Gate
        run: |
          .venv/bin/outlast gate plan.json results --commit "$GITHUB_SHA" \
            --summary "$GITHUB_STEP_SUMMARY" --comment comment.md
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: comment, path: comment.md, overwrite: true}
