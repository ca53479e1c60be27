name: fleetwright
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: fleetwright-${{ github.ref }}
  cancel-in-progress: true
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          # The plan needs the base, the status branch, and the commits that the clusters were last applied from.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Name the repository where you keep fleetwright, and pin a commit.
      - uses: your-org/fleetwright@main
