#!/usr/bin/env bash
# Fails if api/crds is not what hack/update-crd.sh writes.
set -euo pipefail

cd "$(dirname "$0")/.."
generated=$(mktemp -d)
trap 'rm -rf "$generated"' EXIT

hack/update-crd.sh "$generated"
diff -ru api/crds "$generated" || {
  echo "api/crds is out of date: run hack/update-crd.sh" >&2
  exit 1
}
