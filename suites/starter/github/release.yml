# Builds a release's book, publishes it for good, and puts the notes and the PDF on the release.
name: Release benchmarks
on:
  release:
    types: [published]
permissions:
  contents: write
env:
  SUITE: "@SUITE@"
  TAG: ${{ github.event.release.tag_name }}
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
          label="${TAG//[^A-Za-z0-9._+-]/-}"
          printf 'SITE=%s\nLABEL=%s\n' "$site" "$label" >> "$GITHUB_ENV"
          reportgen build "$SUITE" --label "$label" --series releases --baseline "$site" --allow-failures
        env:
          SITE_URL: ${{ vars.REPORTGEN_SITE_URL }}
      - name: Publish it
        # A pre-release, or a patch to an old release, becomes neither stable nor latest.
        run: |
          newest="$(gh api "repos/$GITHUB_REPOSITORY/releases/latest" --jq .tag_name || true)"
          if [ "$newest" = "$TAG" ]; then marks=(--alias stable); else marks=(--no-latest); fi
          reportgen publish --git origin --pin --overwrite "${marks[@]}"
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Write the notes
        run: reportgen notes "$SITE" "$LABEL" --site "$SITE" --github "$GITHUB_REPOSITORY" --tag "$TAG"
        env:
          GITHUB_TOKEN: ${{ github.token }}
