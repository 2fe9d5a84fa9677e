# Lint and every tier of tests. release.yaml calls it too. See docs/develop/testing.md.
name: test

on:
  pull_request:
  # A pull request can start only from the caches of its base branch.
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    container:
      image: debian:12
      # The lab needs /dev/net/tun, namespaces and mounts, and the tests need an init that reaps orphans. HOME is a
      # folder of the runner's disk, so buildah can make overlays in ~/.cache/nodesmith.
      options: --privileged --init
    env:
      # A tier that cannot run is then a failure.
      CI: "true"
      CCACHE_MAXSIZE: 2G
    steps:
      # Before the checkout, which without git leaves no repository. ./dev installs the rest.
      - name: Install what the image lacks
        run: |
          apt-get update -qq
          DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends \
            ca-certificates git procps xz-utils zstd
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The upgrade tier builds the last release.
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Only what is stored under its version or a digest of its inputs. Disks, images and sysroots would keep Debian's
      # packages of the first run, and this cache holds neither sparse files nor buildah's overlays.
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/nodesmith/helm
            ~/.cache/nodesmith/kubernetes
            ~/.cache/nodesmith/tidy
          key: test-${{ github.sha }}
          restore-keys: test-
      - run: ./dev lint
      - run: ./dev test all
