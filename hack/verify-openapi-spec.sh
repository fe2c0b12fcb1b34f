#!/usr/bin/env bash
# Fails if api/openapi-spec is not what the API server serves.
set -euo pipefail

cd "$(dirname "$0")/.."
served=$(mktemp -d)
trap 'rm -rf "$served"' EXIT

hack/update-openapi-spec.sh "$served"
diff -ru api/openapi-spec "$served" || {
  echo "api/openapi-spec is out of date: run hack/update-openapi-spec.sh" >&2
  exit 1
}
