#!/usr/bin/env bash
# version.sh TAG prints the version that a release's tag names, if the programs, the chart and the image have that version too.
set -euo pipefail
cd "$(dirname "$0")/.."
tag=${1:?usage: $0 TAG}
status=0

# require FILE WHAT PATTERN, whose group is the version.
require() {
  local found
  found=$(sed --quiet --regexp-extended "s/$3/\1/p" "$1")
  [[ v$found != "$tag" ]] || return 0
  echo "$1: $2 is \"$found\", which does not match the tag $tag (expected v$found)" >&2
  status=1
}

require CMakeLists.txt "the project's VERSION" '^project\(nodesmith VERSION ([^ ]+) .*'
require deploy/chart/Chart.yaml version '^version: "?([^"]+)"?$'
require deploy/chart/Chart.yaml appVersion '^appVersion: "?([^"]+)"?$'
require Dockerfile "the version label" '.*image\.version="([^"]+)".*'
((status == 0)) && echo "${tag#v}"
