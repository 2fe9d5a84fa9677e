ARG BASE=debian:12-slim

# All that runs here is of the building machine's own architecture. Another one is cross-compiled, with no emulation.
FROM --platform=$BUILDPLATFORM ${BASE} AS toolchain
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates g++ cmake ninja-build ccache pkg-config \
      libyaml-cpp-dev libtomlplusplus-dev libsystemd-dev libspdlog-dev libcli11-dev nlohmann-json3-dev \
      libexpected-dev libssl-dev libdtl-dev libcurl4-openssl-dev libarchive-dev zlib1g-dev liblzma-dev libzstd-dev \
      prometheus-cpp-dev \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

FROM --platform=$BUILDPLATFORM toolchain AS target
ARG TARGETARCH
COPY tools/sysroot.sh /usr/local/lib/
RUN [ "$TARGETARCH" != "$(dpkg --print-architecture)" ] || exit 0; \
    case "$TARGETARCH" in \
      amd64) compiler=g++-x86-64-linux-gnu ;; \
      arm64) compiler=g++-aarch64-linux-gnu ;; \
      *) echo "nodesmith is built for amd64 and arm64, not for \"$TARGETARCH\"" >&2; exit 1 ;; \
    esac \
 && bash /usr/local/lib/sysroot.sh "$TARGETARCH" /sysroot $(apt-mark showmanual | grep -e '-dev$') \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$compiler" \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

FROM --platform=$BUILDPLATFORM target AS build
ARG TARGETARCH
# May name a volume instead. The folders below are those of ./dev build, so that its results serve here.
ARG CCACHE_DIR=/ccache
WORKDIR /src
COPY CMakeLists.txt ./
COPY cmake/ cmake/
COPY base/ base/
COPY render/ render/
COPY hostexec/ hostexec/
COPY agent/ agent/
COPY templates/ templates/
COPY deploy/chart/values.yaml deploy/chart/
COPY deploy/chart/objects/ deploy/chart/objects/
RUN --mount=type=cache,target=/ccache \
    build=build cross= \
 && if [ -d /sysroot ]; then \
      build=build/$TARGETARCH \
      && cross="--toolchain cmake/Cross.cmake -DARCH=$TARGETARCH -DCMAKE_SYSROOT=/src/$build/sysroot" \
      && mkdir --parents "$build" && ln --symbolic /sysroot "$build/sysroot"; \
    fi \
 && cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF $cross \
 && cmake --build "$build" --parallel "$(nproc)" \
 && cmake --install "$build" --component programs --prefix /image/usr --strip \
 && cmake --install "$build" --component libraries --prefix /image \
 && install -D --mode=0644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
 && rm -r build \
 && if [ -z "$cross" ]; then chroot /image /usr/bin/nodesmith --version; fi

# The agent runs a node's own programs in the node's namespaces, so the image needs no shell and no tools.
FROM scratch
COPY --from=build /image/ /
ENTRYPOINT ["/usr/bin/nodesmith"]
