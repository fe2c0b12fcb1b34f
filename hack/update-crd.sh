#!/usr/bin/env bash
# Rewrites api/crds, or the directory that is the argument, from the Go types of the native kind.
set -euo pipefail

cd "$(dirname "$0")/.."
definition=$(go run ./hack/crd)
echo "$definition" >"${1:-api/crds}/autoscaling.kube-hpa.io_horizontalpodautoscalers.yaml"
