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
    runs-on: ubuntu-latest # for a GPU, name a runner of your own that has gh
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for the tag before this one
      - uses: ./.github/actions/reportgen
      - name: Choose the baseline
        # A pre-release, or a patch to an old release, becomes neither stable nor latest. A patch is set against the
        # release that it follows, if that has a book.
        run: |
          site="${SITE_URL:-https://$GITHUB_REPOSITORY_OWNER.github.io/${GITHUB_REPOSITORY#*/}}"
          old="$site" mark="--no-latest"
          if [ "$PRERELEASE" != true ]; then
            newest="$(gh api "repos/$GITHUB_REPOSITORY/releases/latest" --jq .tag_name)"
            if [ "$newest" = "$TAG" ]; then
              mark="--alias=stable"
            else
              before="$(git describe --tags --abbrev=0 HEAD^ || echo none)"
              old="${site%/}/books/${before//[^A-Za-z0-9._+-]/-}"
              curl --fail --location --silent --output /dev/null "$old/book.json" || old=latest
            fi
          fi
          printf 'SITE=%s\nOLD=%s\nMARK=%s\nLABEL=%s\n' "$site" "$old" "$mark" "${TAG//[^A-Za-z0-9._+-]/-}" >> "$GITHUB_ENV"
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ github.event.release.prerelease }}
          SITE_URL: ${{ vars.REPORTGEN_SITE_URL }}
      - name: Build the book
        run: reportgen build "$SUITE" --label "$LABEL" --series releases --baseline "$OLD" --allow-failures
      - name: Publish it
        run: reportgen publish --git origin --pin --overwrite "$MARK"
      - name: Write the notes
        run: reportgen notes "$OLD" "$LABEL" --site "$SITE" --github "$GITHUB_REPOSITORY" --tag "$TAG"
        env:
          GITHUB_TOKEN: ${{ github.token }}
