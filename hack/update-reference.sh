#!/usr/bin/env bash
# Rewrites the generated tables of docs/reference.md from the code.
set -euo pipefail

cd "$(dirname "$0")/.."
page=$(go run ./hack/reference)
echo "$page" > docs/reference.md
