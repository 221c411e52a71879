name: Pull request
on: pull_request
permissions:
  contents: read
concurrency:
  group: pr-${{ github.event.pull_request.number }}
  cancel-in-progress: true
jobs:
  # It is passed no secret, and never leaves GitHub's own runners.
  scenarios:
    uses: ./.github/workflows/scenarios.yml
    with:
      changed-since: ${{ github.event.pull_request.base.sha }}

  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: sudo --preserve-env=PATH .ci/run

  # This job alone can write, and it runs none of the pull request's code. A fork's token cannot comment.
  comment:
    needs: scenarios
    if: always() && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        continue-on-error: true
        with: {name: comment}
      - name: Keep one comment up to date
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          [ -s comment.md ] || printf '## Outlast gate: no verdict\n<!-- outlast-gate -->\n' > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | contains("<!-- outlast-gate -->"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent "$issues/$NUMBER/comments" --field body=@comment.md
          fi
