#!/usr/bin/env bash
# Runs go mod tidy in every module, with any flags given.
set -euo pipefail
cd "$(dirname "$0")/.."

for mod in staging/src/github.com/kube-hpa/*/go.mod go.mod hack/*/go.mod; do
  go -C "$(dirname "$mod")" mod tidy "$@"
done
