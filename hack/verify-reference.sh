#!/usr/bin/env bash
# Fails if docs/reference.md is not what hack/update-reference.sh writes.
set -euo pipefail

cd "$(dirname "$0")/.."
go run ./hack/reference | diff -u docs/reference.md - || {
  echo "docs/reference.md is out of date: run hack/update-reference.sh" >&2
  exit 1
}
