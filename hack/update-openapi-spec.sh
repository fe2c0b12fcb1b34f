#!/usr/bin/env bash
# Rewrites api/openapi-spec, or the directory that is the argument, from a running API server.
set -euo pipefail

cd "$(dirname "$0")/.."
make --no-print-directory kube-apiserver etcd
go run ./hack/openapi-spec "${1:-api/openapi-spec}"
