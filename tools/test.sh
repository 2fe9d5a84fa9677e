#!/usr/bin/env bash
# ./dev test [TIER...] [-- ARGS]. A tier that cannot run here is skipped, unless it was named or CI is set.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/common.sh
source tools/parts.sh

usual=(unit cli cluster core)
all=(unit cli cluster lab sanitized arm64 package upgrade floor)
release=79d20cf
known=(all core "${all[@]}")
cli_packages=(python3-pytest python3-yaml systemd patch binutils debian-archive-keyring openssl zstd busybox-static
  python3-jsonschema lua5.1)
pytest=("$python" -m pytest)
# For a run beside another.
pytest_aside=("${pytest[@]}" -p no:cacheprovider)

# Prints why the tier cannot run here, if it cannot.
why_not() {
  if [[ $1 =~ arm64|package && $own_arch != amd64 ]]; then
    echo "it needs x86-64"
  elif [[ $1 =~ cluster|core|lab|package|upgrade|floor ]] && ((EUID != 0)); then
    echo "it needs root"
  elif [[ $1 =~ arm64|package ]] && ! command -v apt-get >/dev/null; then
    echo "it needs Debian 12"
  elif [[ $1 == sanitized ]] && ! command -v apt-get clang++-19 >/dev/null; then
    echo "it needs clang 19"
  elif [[ $1 == upgrade ]] && ! git cat-file -e "$release" 2>/dev/null; then
    echo "it needs the commit $release"
  elif [[ $1 =~ cluster|core|lab|upgrade|floor ]]; then
    install_lab >&2
    "$python" -m nodelab check || true
  fi
}

has() {
  [[ " ${tiers[*]} " == *" $1 "* ]]
}

test_sanitized() {
  build_sanitized unit-tests fuzzer
  build/sanitized/tests/unit-tests
  tools/fuzz.sh --replay
}

test_arm64() {
  install qemu-user
  build arm64 unit-tests faults envd-standin
  "$python" tests/support/emulation.py
  # qemu-user 7.2 lets no process be a subreaper.
  build/arm64/emulated/tests/unit-tests "~a timeout ends the whole tree*"
  NODESMITH_EMULATE=arm64 "${pytest_aside[@]}" tests/cli "$@"
}

test_package() {
  install qemu-user git zsh fish dnf
  install_image_tools
  package amd64
  package arm64
  "${pytest_aside[@]}" tests/package "$@"
}

test_upgrade() {
  local copy=$cache/release/$release
  if [[ ! -x $copy/build/bin/nodesmith ]]; then
    mkdir --parents "$copy"
    git archive "$release" | tar --extract --directory "$copy"
    "$copy/dev" build
  fi
  build "$own_arch" faults
  NODESMITH_RELEASE=$copy "${pytest_aside[@]}" tests/cluster/test_upgrading.py "$@"
}

# What depends on the releases of Kubernetes and Helm, on the other ones that tests/lab/nodelab/programs.py names.
test_floor() {
  local chart=(tests/cluster/test_{access,chart,definitions,gpu_policy,installing,preview_access,uninstalling,values}.py)
  build "$own_arch" faults
  NODESMITH_FLOOR=1 "${pytest_aside[@]}" tests/cluster/floor_versions.py "${chart[@]}" "$@"
}

# An emulated node keeps one core busy, so two labs share the work. The pools' three nodes need all that there is.
test_whole_lab() {
  local first=(tests/lab/test_{host,kernel_and_trust,old_systemd,scripts,upgrades}.py) pools=tests/lab/test_pools.py status=0
  # Each of these gets a lab of its own, since it changes its node's boot loader, cgroup driver or pod network.
  local apart=(tests/lab/test_{boot,runtimes}.py) run="${pytest_aside[*]}"
  start_part "the first lab" bash -c "$run ${first[*]} && $run ${apart[0]} && $run ${apart[1]}"
  "${pytest[@]}" tests/lab "${first[@]/#/--ignore=}" "${apart[@]/#/--ignore=}" "--ignore=$pools" || status=$?
  finish_parts
  ((status == 0)) || return "$status"
  "${pytest[@]}" "$pools"
}

# Always in this order, since the lab's nodes run until pytest ends.
test_native() {
  local selection=() status=0
  ! has unit || build/tests/unit-tests
  if (($#)); then
    ! has cli || selection+=(tests/cli)
    ! has cluster || selection+=(tests/cluster)
    ! has lab || selection+=(tests/lab)
    ((${#selection[@]} == 0)) || "${pytest[@]}" "${selection[@]}" "$@"
    ! has core || "${pytest[@]}" tests/lab -m core "$@"
    return
  fi
  if has cli && has cluster; then
    # The cluster tier mostly waits, and the cli tier uses that time.
    start_part cli "${pytest_aside[@]}" tests/cli
  elif has cli; then
    "${pytest[@]}" tests/cli || status=$?
  fi
  ! has cluster || "${pytest[@]}" tests/cluster || status=$?
  if has lab; then
    test_whole_lab
  elif has core; then
    "${pytest[@]}" tests/lab -m core || status=$?
  fi
  finish_parts
  return "$status"
}

asked=() everything=false
while (($#)) && [[ $1 != -- ]]; do
  [[ " ${known[*]} " == *" $1 "* ]] || die "there is no tier \"$1\"; choose from: ${known[*]}"
  if [[ $1 == all ]]; then everything=true; else asked+=("$1"); fi
  shift
done
(($#)) && shift
required=${CI:-${asked[*]}}
! $everything || asked=("${all[@]}")
# With arguments for pytest, any test of the lab may be meant.
((${#asked[@]} || $# == 0)) || asked=(unit cli cluster lab)
((${#asked[@]})) || asked=("${usual[@]}")

tiers=() native=() aside=() skipped=()
for tier in "${asked[@]}"; do
  reason=$(why_not "$tier")
  if [[ -n $reason ]]; then
    [[ -z $required ]] || die "the $tier tier cannot run: $reason"
    skipped+=("dev: skipped the $tier tier: $reason")
    continue
  fi
  tiers+=("$tier")
  if [[ $tier =~ sanitized|arm64|package|upgrade|floor ]]; then aside+=("$tier"); else native+=("$tier"); fi
done

install "${cli_packages[@]}"
if ((${#native[@]} == 0)); then
  ! has upgrade || test_upgrade "$@"
  ! has floor || test_floor "$@"
  ! has sanitized || test_sanitized
  ! has arm64 || test_arm64 "$@"
  ! has package || test_package "$@"
elif ((${#aside[@]} == 0)); then
  build "$own_arch" unit-tests faults envd-standin
  test_native "$@"
else
  # These get the core that the cli and cluster tiers leave idle, and give way to the lab's nodes. Not as far as lint
  # does, since their tests have timeouts.
  start_part "${aside[*]}" nice -n 5 tools/test.sh "${aside[@]}" -- "$@"
  status=0
  tools/test.sh "${native[@]}" -- "$@" || status=$?
  finish_parts
  ((status == 0)) || die "FAILED: one of ${native[*]}; its output is above"
fi
((${#skipped[@]} == 0)) || printf '%s\n' "${skipped[@]}"
