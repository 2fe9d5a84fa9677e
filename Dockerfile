ARG BASE=debian:12-slim

# All that runs here is of the building machine's own architecture. Another one is cross-compiled, with no emulation.
FROM --platform=$BUILDPLATFORM ${BASE} AS toolchain
COPY tools/packages.sh /usr/local/lib/
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
      ca-certificates g++ $(sh /usr/local/lib/packages.sh tools) $(sh /usr/local/lib/packages.sh libraries) \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/*

FROM --platform=$BUILDPLATFORM toolchain AS target
ARG TARGETARCH
COPY tools/sysroot.sh /usr/local/lib/
RUN [ "$TARGETARCH" != "$(dpkg --print-architecture)" ] || exit 0; \
    compiler=$(sh /usr/local/lib/packages.sh cross-compiler "$TARGETARCH") \
 && bash /usr/local/lib/sysroot.sh "$TARGETARCH" /sysroot $(sh /usr/local/lib/packages.sh libraries) \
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
COPY packaging/licenses.sh packaging/licenses.txt packaging/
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
 && cmake --install "$build" --component image --prefix /image \
 && rm -r build \
 && if [ -z "$cross" ]; then chroot /image /usr/bin/nodesmith --version; fi

# The agent runs a node's own programs in the node's namespaces, so the image needs no shell and no tools.
FROM scratch
LABEL org.opencontainers.image.title="nodesmith" \
      org.opencontainers.image.description="Configures the kubelet, containerd and host of a Kubernetes node" \
      org.opencontainers.image.version="0.1.0"
COPY --from=build /image/ /
ENTRYPOINT ["/usr/bin/nodesmith"]
