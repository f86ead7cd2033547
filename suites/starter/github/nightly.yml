# Builds one book, and adds it to the gh-pages branch. In the repository's settings, have Pages serve that branch.
name: Nightly benchmarks
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: write
env:
  SUITE: "@SUITE@"
jobs:
  book:
    runs-on: ubuntu-latest # for a GPU, name a runner of your own
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/reportgen
      - name: Build the book
        run: |
          site="${SITE_URL:-https://$GITHUB_REPOSITORY_OWNER.github.io/${GITHUB_REPOSITORY#*/}/}"
          reportgen build "$SUITE" --baseline "$site" --allow-failures
        env:
          SITE_URL: ${{ vars.REPORTGEN_SITE_URL }}
      - name: Publish it
        run: reportgen publish --git origin --keep 90
