#!/usr/bin/env bash
# ./dev fuzz [--seconds N] [TARGET...] fuzzes one target after the other. With --replay, it only runs the inputs in git.
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."
source tools/common.sh

known=(tests/fuzz/seeds/*)
known=("${known[@]##*/}")
fuzzer=(build/sanitized/tests/fuzzer -timeout=60)
found=build/sanitized/found

replay() {
  local inputs=(tests/fuzz/{seeds,findings}/"$1"/*) output
  output=$("${fuzzer[@]}" "--target=$1" "${inputs[@]}" 2>&1) || {
    echo "$output"
    return 1
  }
  echo "$1: ${#inputs[@]} inputs pass"
}

fuzz() {
  local corpus=$cache/fuzz/$1 log=$found/$1.log options=() folder
  mkdir --parents "$corpus" "$found"
  [[ ! -f tests/fuzz/dictionaries/$1 ]] || options+=("-dict=tests/fuzz/dictionaries/$1")
  for folder in tests/fuzz/{seeds,findings}/"$1"; do
    [[ ! -d $folder ]] || options+=("$folder")
  done
  # libFuzzer adds to the first folder only.
  "${fuzzer[@]}" "--target=$1" "-max_total_time=$seconds" -max_len=4096 -len_control=0 "-artifact_prefix=$found/$1-" \
    "$corpus" "${options[@]}" >"$log" 2>&1 || {
    grep --text --invert-match '^#[0-9]' "$log"
    return 1
  }
  echo "$1: $(tail --lines=1 "$log")"
}

action=fuzz seconds=60 targets=()
while (($#)); do
  case $1 in
    --replay) action=replay ;;
    --seconds)
      [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || die "--seconds takes a number from 1, not \"${2:-}\""
      seconds=$2
      shift
      ;;
    *)
      [[ " ${known[*]} " == *" $1 "* ]] || die "there is no target \"$1\"; choose from: ${known[*]}"
      targets+=("$1")
      ;;
  esac
  shift
done
((${#targets[@]})) || targets=("${known[@]}")

build_sanitized fuzzer
failed=()
for target in "${targets[@]}"; do
  "$action" "$target" || failed+=("$target")
done
((${#failed[@]} == 0)) || die "FAILED: ${failed[*]}; the output is above"
