#!/usr/bin/env bash
# Writes the two pages of the manual that come from the program's own tables. A test fails while they are out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

{
  printf '# Fields\n\n[Documents](documents.md) says how they work together. tools/reference.sh writes this page.\n'
  for kind in NodeProfile KubeletConfig ContainerdConfig; do
    printf '\n## %s\n\n' "$kind"
    build/bin/nodesmith explain "$kind"
  done
} >docs/fields.md

{
  printf '# Reason codes\n\nEach error and warning has one, the same in the terminal, in JSON and in the journal. '
  printf 'tools/reference.sh writes\nthis page.\n\n'
  build/bin/nodesmith explain reasons
} >docs/reasons.md
