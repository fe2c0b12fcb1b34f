#!/usr/bin/env bash
# Rewrites api/crds, or the directory that is the argument, from the Go types.
set -euo pipefail

cd "$(dirname "$0")/.."
go run ./hack/crd "${1:-api/crds}"
