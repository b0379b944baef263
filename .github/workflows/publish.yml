# Publishes to JSR when a tag such as v0.1.0 is pushed. It needs no secret, only that the package
# exists on JSR and that its settings there link it to this repository.
name: Publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Match the tag with the version
        # JSR takes the version from deno.json, and passes in silence over one that it already has.
        run: |
          version=$(jq --raw-output .version deno.json)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::Cannot publish $GITHUB_REF_NAME: deno.json has version $version"
            exit 1
          fi
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  # A job of its own, so that no test or dependency runs with the right to publish.
  publish:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write # How JSR knows the repository.
    steps:
      - uses: actions/checkout@v5
      - uses: denoland/setup-deno@v2
        with:
          deno-version: 2.9.6
      - run: deno publish
