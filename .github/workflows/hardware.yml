# `make docs` writes this file from src/outlast/templates/github.
# This runs on a self-hosted controller, which drives the runners of its inventory over SSH.
name: Outlast hardware
on:
  workflow_dispatch:
    inputs:
      scenarios:
        description: Scenario ids, separated by spaces; by default, the hardware suite
        default: ""
permissions:
  contents: read
jobs:
  scenarios:
    uses: ./.github/workflows/scenarios.yml
    with:
      scenarios: ${{ inputs.scenarios }}
      suite: ${{ !inputs.scenarios && 'hardware' || '' }}
      self-hosted: true
      shards: 1
    secrets:
      NVIDIA_API_KEY: ${{ secrets.NVIDIA_API_KEY }}
