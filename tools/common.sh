# What ./dev and tools/test.sh share: installing and building. They source it in the project's folder.
# shellcheck shell=bash

# Debian's, because that is the one that sees Debian's Python packages.
# shellcheck disable=SC2034
python=/usr/bin/python3
cache=${NODESMITH_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nodesmith}
export PYTHONPATH=tests/lab PYTHONDONTWRITEBYTECODE=1

read -ra build_tools < <(tools/packages.sh tools)
read -ra libraries < <(tools/packages.sh libraries)
libraries+=(catch2 librapidcheck-dev)
own_arch=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')

die() {
  echo "dev: $*" >&2
  exit 1
}

install() {
  command -v apt-get >/dev/null || {
    echo "dev: no apt-get here, so make sure that this machine has the likes of: $*" >&2
    return
  }
  local missing=() package as_root=()
  for package; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "dev: installing ${missing[*]}" >&2
  # Lint and the tests may run side by side, but apt wants to be alone.
  flock --close dev "${as_root[@]}" apt-get update -qq
  flock --close dev "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_lab() {
  local packages
  mapfile -t packages <tests/lab/packages.txt
  install "${packages[@]}"
}

install_image_tools() {
  install python3 buildah mmdebstrap debian-archive-keyring
}

build_folder() {
  if [[ $1 == "$own_arch" ]]; then echo build; else echo "build/$1"; fi
}

# Prints the folder with the libraries of a foreign architecture.
sysroot() {
  local folder
  folder=$cache/sysroot/$1-$(cat tools/sysroot.sh - <<<"${libraries[*]}" | sha256sum | cut -c 1-16)
  mkdir --parents "$cache/sysroot"
  (
    flock 9
    [[ -d $folder ]] || tools/sysroot.sh "$1" "$folder" "${libraries[@]}" >&2
  ) 9>"$cache/sysroot/.lock" && echo "$folder"
}

# build ARCH [TARGET...] builds the three programs, and those targets.
build() {
  local arch=$1 folder root options=()
  folder=$(build_folder "$arch")
  mkdir --parents "$folder"
  install "${build_tools[@]}"
  if [[ $arch == "$own_arch" ]]; then
    install g++ "${libraries[@]}"
  else
    install "$(tools/packages.sh cross-compiler "$arch")"
    root=$(sysroot "$arch")
    # Through a link, the compiler's command is the same in each clone and in the Dockerfile, as ccache needs.
    [[ $(readlink "$folder/sysroot") == "$root" ]] || ln --symbolic --force --no-dereference "$root" "$folder/sysroot"
    options=(--toolchain "$PWD/cmake/Cross.cmake" "-DARCH=$arch" "-DCMAKE_SYSROOT=$PWD/$folder/sysroot")
  fi
  [[ -f $folder/build.ninja ]] || flock --close "$folder" cmake -S . -B "$folder" -G Ninja --log-level=WARNING "${options[@]}"
  # Each compiler takes up to 1 GiB, and ninja's default would start more of them than there are cores.
  flock --close "$folder" \
    cmake --build "$folder" --parallel "$(nproc)" --target nodesmith nodesmith-guard nodesmith-envd "${@:2}"
}

# build_sanitized TARGET... builds them in build/sanitized, and sets the options that they run with.
build_sanitized() {
  local folder=build/sanitized symbolizer
  mkdir --parents "$folder"
  install "${build_tools[@]}" clang-19 libclang-rt-19-dev binutils g++ "${libraries[@]}"
  [[ -f $folder/build.ninja ]] || flock --close "$folder" \
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING --toolchain "$PWD/cmake/Sanitize.cmake"
  # ccache takes any debug information for a reason to tell clones apart.
  CCACHE_NOHASHDIR=1 flock --close "$folder" \
    cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
  # To name the frames of a report, addr2line spares installing all of LLVM.
  symbolizer=$(command -v llvm-symbolizer-19 || command -v addr2line)
  export ASAN_OPTIONS=external_symbolizer_path=$symbolizer:${ASAN_OPTIONS:-}
  export UBSAN_OPTIONS=external_symbolizer_path=$symbolizer:print_stacktrace=1:${UBSAN_OPTIONS:-}
}

# The .deb, the .rpm and the tarball, in build/packages.
package() {
  install rpm
  build "$1"
  cpack --config "$(build_folder "$1")/CPackConfig.cmake" -B build/packages
  rm -r build/packages/_CPack_Packages
}
