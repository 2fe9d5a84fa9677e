#!/usr/bin/env bash
# ./dev bench [NAME...] [-- ARGS]. Each benchmark prints its figures, and fails if one misses its target.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/common.sh
export PYTHONPATH+=:tests/support

known=(envd unpack)

bench_envd() {
  "$python" tests/bench/envd.py build/bin/nodesmith-envd templates/envd-run.sh build/tests/envd-standin
}

bench_unpack() {
  install xz-utils zstd
  "$python" tests/bench/unpack.py build/bin/nodesmith
}

asked=()
while (($#)) && [[ $1 != -- ]]; do
  [[ " ${known[*]} " == *" $1 "* ]] || die "there is no benchmark \"$1\"; choose from: ${known[*]}"
  asked+=("$1")
  shift
done
(($#)) && shift
((${#asked[@]})) || asked=("${known[@]}")

install python3
build "$own_arch" envd-standin
missed=()
for name in "${asked[@]}"; do
  printf '\n== %s\n' "$name"
  "bench_$name" "$@" || missed+=("$name")
done
((${#missed[@]} == 0)) || die "failed, or missed a target: ${missed[*]}"
