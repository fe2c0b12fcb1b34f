#!/usr/bin/env bash
# Fails if deploy/ is not what hack/update-deploy.sh writes, or if Helm finds fault with the chart.
set -euo pipefail

cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

cp -R deploy/. "$copy"
hack/update-deploy.sh "$copy"
diff -ru deploy "$copy" || {
  echo "deploy/ is out of date: run hack/update-deploy.sh" >&2
  exit 1
}
_output/tools/helm lint --strict --quiet deploy/chart
