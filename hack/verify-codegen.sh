#!/usr/bin/env bash
# Fails if generated code is not what hack/update-codegen.sh writes. It regenerates in a copy.
set -euo pipefail

cd "$(dirname "$0")/.."
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

paths=(api/api-rules pkg/apis pkg/generated staging)
tar -cf - go.mod go.sum "${paths[@]}" | tar -xf - -C "$copy"
hack/update-codegen.sh "$copy"
for path in "${paths[@]}"; do
  diff -ru "$path" "$copy/$path" || {
    echo "Generated code is out of date: run hack/update-codegen.sh" >&2
    exit 1
  }
done
