# `make docs` writes this file from src/outlast/templates/github.
name: Outlast pull request
on:
  pull_request:
  merge_group:
permissions:
  contents: read
concurrency:
  group: outlast-pr-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true
jobs:
  # It is passed no secret, and never leaves GitHub's own runners.
  scenarios:
    uses: ./.github/workflows/scenarios.yml
    with:
      changed-since: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}

  # This job alone can write, and it runs none of the pull request's code. A fork's token cannot comment.
  comment:
    needs: scenarios
    if: always() && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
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
