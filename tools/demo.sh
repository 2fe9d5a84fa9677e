#!/usr/bin/env bash
# Plans and applies the examples on a scratch folder that stands for a node.
set -euo pipefail
cd "$(dirname "$0")/.."

node=$(mktemp --directory)
trap 'rm -rf "$node"' EXIT
cp --recursive tests/lab/nodelab/node_files/. "$node"

show() {
  printf '\n$ nodesmith %s --root NODE\n' "$*"
  build/bin/nodesmith "$@" --root "$node" 2>&1
}

show plan -f deploy/examples
# It prints the same diffs again before it writes.
echo
show apply -f deploy/examples | grep --invert-match --extended-regexp '^([-+@ ]|mode |$)'
show apply -f deploy/examples
show status
