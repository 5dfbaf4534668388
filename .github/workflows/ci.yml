name: CI
on: [push, pull_request]
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0  # the tests run an earlier release
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run
