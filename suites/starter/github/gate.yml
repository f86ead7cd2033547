# Measures a pull request against its base. It fails if a case got slower, or broke.
name: Benchmark gate
on:
  pull_request:
permissions:
  contents: read
concurrency:
  group: benchmark-gate-${{ github.ref }}
  cancel-in-progress: true
env:
  SUITE: "@SUITE@"
jobs:
  gate:
    runs-on: ubuntu-latest # for a GPU, name a runner of your own
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit, and the base as its first parent
          persist-credentials: false
      - uses: ./.github/actions/reportgen
      - name: Measure both sides
        shell: bash # with pipefail, so that tee keeps the gate's exit code
        run: reportgen gate "$SUITE" --old HEAD^1 --format markdown | tee -a "$GITHUB_STEP_SUMMARY"
