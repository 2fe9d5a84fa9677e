#!/bin/sh
# Prints the Debian packages that the programs are built with, for ./dev and the Dockerfile. The tests need more.
case "$*" in
  tools) echo cmake ninja-build ccache pkg-config ;;
  # Those of the architecture that is built for.
  libraries)
    echo libarchive-dev libcli11-dev libcurl4-openssl-dev libdtl-dev libexpected-dev liblzma-dev libprotozero-dev \
      libspdlog-dev libssl-dev libsystemd-dev libtomlplusplus-dev libutfcpp-dev libyaml-cpp-dev libzstd-dev \
      nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
    ;;
  "cross-compiler amd64") echo g++-x86-64-linux-gnu ;;
  "cross-compiler arm64") echo g++-aarch64-linux-gnu ;;
  *) echo "usage: $0 tools | libraries | cross-compiler amd64 | cross-compiler arm64" >&2 && exit 2 ;;
esac
