name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu keeps bubblewrap from making its namespaces.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  # The action, on the bundled skills. actionlint checks its inputs through this job.
  action:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          paths: skills
          strict: true
          baseline: ""
          audit: false
          targets: ""
          recording: ""
          fail-on-stale: true
          eval-flags: ""
          shard: ""
