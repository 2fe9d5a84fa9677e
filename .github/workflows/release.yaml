# Publishes the image, the chart and the packages for a tag such as v1.2.3. See docs/develop/building.md.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

env:
  REGISTRY: ${{ vars.REGISTRY }}
  NODESMITH_HOMEPAGE: ${{ github.server_url }}/${{ github.repository }}

jobs:
  check:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    outputs:
      version: ${{ steps.version.outputs.version }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Require a registry
        run: |
          [[ $REGISTRY == ?*/?* ]] && exit 0
          echo "::error::Set the repository variable REGISTRY to a host and a path, such as registry.example.com/team"
          exit 1
      - name: Compare the tag with the versions of the programs, the chart and the image
        id: version
        run: |
          version=$(tools/version.sh "$GITHUB_REF_NAME")
          echo "version=$version" >>"$GITHUB_OUTPUT"

  test:
    needs: check
    permissions:
      contents: read
    uses: ./.github/workflows/test.yaml

  packages:
    needs: check
    runs-on: ubuntu-24.04
    container: debian:12
    permissions:
      contents: read
    strategy:
      matrix:
        arch: [amd64, arm64]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ./dev package --arch ${{ matrix.arch }}
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.arch }}
          path: build/packages/
          if-no-files-found: error

  # After the tests and the packages, so that nothing is published of a tag that fails either.
  registry:
    needs: [check, test, packages]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    env:
      VERSION: ${{ needs.check.outputs.version }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Package the chart, with this release's image as its default
        run: |
          yq --inplace '.image.repository = strenv(REGISTRY) + "/nodesmith" | .image.tag = strenv(VERSION)' \
            deploy/chart/values.yaml
          yq --inplace '.home = strenv(NODESMITH_HOMEPAGE)' deploy/chart/Chart.yaml
          helm package deploy/chart --destination build/packages
      - name: Log in
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login --username "$USERNAME" --password-stdin "${REGISTRY%%/*}" <<<"$PASSWORD"
          helm registry login --username "$USERNAME" --password-stdin "${REGISTRY%%/*}" <<<"$PASSWORD"
      - name: Push the image
        run: |
          docker buildx create --use
          docker buildx build --platform linux/amd64,linux/arm64 --tag "$REGISTRY/nodesmith:$VERSION" --push \
            --label "org.opencontainers.image.source=$NODESMITH_HOMEPAGE" \
            --label "org.opencontainers.image.revision=$GITHUB_SHA" .
      - name: Push the chart
        run: helm push "build/packages/nodesmith-$VERSION.tgz" "oci://$REGISTRY/charts"
      - uses: actions/upload-artifact@v4
        with:
          name: packages-chart
          path: build/packages/
          if-no-files-found: error

  # The only job that may write to the repository. It runs none of the project's code.
  release:
    needs: registry
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum nodesmith* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes nodesmith* SHA256SUMS
