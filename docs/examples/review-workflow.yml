# Save as .github/workflows/codemods.yml, and put the place of your copy of codemods in the last step.
name: codemods

on: pull_request

permissions:
  contents: read
  pull-requests: write

# Two runs at once could both post the same finding.
concurrency:
  group: codemods-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # The author's own commit, so that line numbers are those that the pull request shows.
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/codemods@main
