#!/usr/bin/env bash
# Writes what comes from the program's own tables: three pages of the manual, the JSON Schemas and the chart's CRDs. A
# test fails while they are out of date.
set -euo pipefail
cd "$(dirname "$0")/.."

{
  printf '# Fields\n\n[Documents](documents.md) says how they work together. tools/reference.sh writes this page.\n'
  for kind in NodeProfile KubeletConfig ContainerdConfig; do
    printf '\n## %s\n\n' "$kind"
    build/bin/nodesmith explain "$kind"
  done
} >docs/reference/fields.md

{
  printf '# Reason codes\n\nEach error and warning has one, the same in the terminal, in JSON and in the journal. '
  printf 'tools/reference.sh writes\nthis page.\n\n'
  build/bin/nodesmith explain reasons
} >docs/reference/reasons.md

{
  printf '# Command reference\n\nEach command prints the same with --help. tools/reference.sh writes this page.\n'
  build/bin/nodesmith __reference
} >docs/reference/cli.md

for kind in NodeProfile KubeletConfig ContainerdConfig; do
  build/bin/nodesmith schema "$kind" >"deploy/schemas/${kind,,}.json"
done

crds=$(build/bin/nodesmith manifests --crds)
crds_of_group() {
  printf '# tools/reference.sh writes this file.\n'
  awk -v wanted="  group: $1" '
    function flush() { if (keep) printf "%s", document; document = ""; keep = 0 }
    $0 == "---" { flush() }
    $0 == wanted { keep = 1 }
    { document = document $0 "\n" }
    END { flush() }' <<<"$crds"
}
crds_of_group nodesmith.dev >deploy/chart/crds/nodesmith.yaml
# Helm can leave CRDs out only with the subchart that holds them.
crds_of_group bke.bocloud.com >deploy/chart/charts/bke-crds/crds/bke.yaml
