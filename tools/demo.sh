#!/usr/bin/env bash
# Plans, applies and removes the README's profile on a scratch folder that stands for a node.
set -euo pipefail
cd "$(dirname "$0")/.."

node=$(mktemp --directory)
trap 'rm -rf "$node"' EXIT
cp --recursive tests/lab/nodelab/node_files/. "$node"

show() {
  printf '\n$ nodesmith %s --root NODE\n' "$*"
  build/bin/nodesmith "$@" --root "$node" 2>&1
}

show plan -f deploy/demo.yaml
# It prints the same diffs again before it writes.
echo
show apply -f deploy/demo.yaml | grep --invert-match --extended-regexp '^([-+@ ]|$)'
show apply -f deploy/demo.yaml
show status
show remove --all
